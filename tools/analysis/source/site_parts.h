/* Splits the time of timed calls by the sites of the calls that they make, after --call-sites.
 *
 * Time is either spent in a call that the function made, or is its own time between one call site
 * and the next. Its entry and return count as sites, on its first and last line. Calls inside a
 * region count as calls of the function around the region. A recursive call's time is shown on the
 * lines where it is spent, and not again on the line that recursed, so the parts add up to the
 * function's total. */
#pragma once

#include "analysis/source/annotation.h"

void site_parts_add(struct annotations *annotations, const struct query *query);

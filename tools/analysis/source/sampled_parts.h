/* Splits the own CPU time of functions by the lines that samples found.
 *
 * Time in inlined code belongs to the line that it was inlined at. Where call sites have given
 * parts already, the CPU time between them is replaced, and the parts still add up to the total. */
#pragma once

#include "analysis/profile.h"
#include "analysis/source/annotation.h"

/* `profile` is by function, and shows no inlined functions. A function's copies that are inlined in
 * others count if `query` shows inlined functions, or if nothing else is to be annotated. Returns
 * whether they did. */
bool sampled_parts_add(struct annotations *annotations, const struct profile *profile,
                       const struct query *query);

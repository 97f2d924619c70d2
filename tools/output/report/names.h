/* Gives the rows of a report names that differ.
 *
 * Overloads and instances of a template share a short name, and static functions may share a
 * symbol. Such rows are told apart by their full names, by their files, or failing that by a
 * tag. */
#pragma once

#include "output/report/report.h"

/* Returns a name for each shown row. Sets `has_tags` if any name needed a tag. */
GPtrArray *report_name_rows(const struct report *report, bool *has_tags);

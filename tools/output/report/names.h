/* Gives the rows of a report names that differ.
 *
 * Overloads and instances of a template share a short name, and static functions may share a
 * symbol. Such rows are told apart by their full names, by their files, or failing that by a
 * number. */
#pragma once

#include "output/report/report.h"

/* Returns a name for each shown row. Sets `has_numbers` if any name needed a number. */
GPtrArray *report_name_rows(const struct report *report, bool *has_numbers);

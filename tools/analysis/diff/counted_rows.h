/* Makes self times comparable although runs timed different functions.
 *
 * The time of a function is its own where it is timed, and its callers' where it is only counted,
 * and each run decides that for itself. So if any run of either side left a fair amount of a
 * function's time to its callers, every run is read with the function hidden. Its callers then have
 * all of its time in every run, as measured. Its own row has its exact calls, and its estimated
 * total as both times. That row is no part of a sum of rows. */
#pragma once

#include "analysis/diff/diff.h"

/* Whether `row` of the profile of one run makes its function a counted one. */
bool counted_rows_include(const struct diff *diff, const struct profile *profile,
                          const struct profile_row *row);
/* Marks the rows of the `counted` functions, which are a set of ids for each side, and hides them
 * in each side's query. Then reads the samples again, which must be by pair number. */
void counted_rows_settle(struct diff *diff, struct samples *samples,
                         GHashTable *const counted[SIDES]);

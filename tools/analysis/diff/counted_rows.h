/* Makes self times comparable although runs timed different functions.
 *
 * Without samples, the time of a function is its own where it is timed, and its callers' where it
 * is only counted, and each run decides that for itself. So if any run of either side left a fair
 * amount of a function's time to its callers, every run is read with the function hidden. Its
 * callers then have all of its time in every run, as measured. Its own row has its exact calls, and
 * its estimated total as both times. That row is no part of a sum of rows.
 *
 * A function that only samples show has no time per call, so such a metric hides it in the same
 * way. It keeps no row. */
#pragma once

#include "analysis/diff/pairing.h"
#include "analysis/diff/run_table.h"

struct counted_rows_input {
    struct diff_trace *sides;
    GArray *rows; /* struct diff_row, by pair number, as the table is. */
    struct pairing *pairing;
    struct run_table *table;
    GHashTable *counted[SIDES]; /* The ids of the functions that counted_rows_include() chose. */
};

/* Whether `row` of the profile of one run makes its function a counted one. */
bool counted_rows_include(const struct diff_options *options, const struct profile *profile,
                          const struct profile_row *row);
/* Marks the counted rows, hides their functions in each side's query, and reads the runs again. */
void counted_rows_settle(const struct counted_rows_input *input);

/* Leaves the waiting of idle threads out of a comparison. An unused worker of a pool waits for as
 * long as the program runs, so it would otherwise be blamed for every slowdown.
 *
 * The exception is waiting while only idle threads are alive, which delays the program. */
#pragma once

#include "analysis/diff/run_table.h"

struct idle_rule {
    struct run_table *table;
    const struct diff_options *options;
    bool keeps_rows_whole;
    const struct run_figures *idlest; /* The first of the runs that have the most idle threads. */
    int64_t delays_ns[SIDES]; /* How much longer a side takes than the other for such waiting. */
    uint32_t next_number;
};

/* Row numbers from `free_number` up must be unused in the table. */
struct idle_rule idle_rule_make(struct run_table *table, uint32_t free_number,
                                const struct query *query, const struct diff_options *options);
/* The waiting of idle threads in a row of one run: in total time if `metric` has METRIC_TOTAL, and
 * otherwise in self time. */
int64_t idle_wait_ns(const struct idle_rule *rule, const struct run_figures *run, uint32_t number,
                     int metric);
/* Takes the waiting of idle threads out of `row`, which is the summary of row `number` of the
 * table. Returns the number of the row of the table that it now sums up. The old one is
 * unchanged. */
uint32_t idle_leave_out(struct idle_rule *rule, struct diff_row *row, uint32_t number);

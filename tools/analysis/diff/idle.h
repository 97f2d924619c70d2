/* Leaves the waiting of idle threads out of a comparison. An unused worker of a pool waits for as
 * long as the program runs, so it would otherwise be blamed for every slowdown.
 *
 * The exception is waiting while only idle threads are alive, which delays the program. */
#pragma once

#include "analysis/diff/samples.h"

struct idle_rule {
    struct samples *samples;
    const struct diff_options *options;
    bool keeps_rows_whole;
    const struct sampled_run *idlest; /* The first of the runs that have the most idle threads. */
    int64_t delays_ns[SIDES]; /* How much longer a side takes than the other for such waiting. */
    uint32_t next_number;
};

/* Row numbers from `free_number` up must be unused in the samples. */
struct idle_rule idle_rule_make(struct samples *samples, uint32_t free_number,
                                const struct query *query, const struct diff_options *options);
/* The waiting of idle threads in a row of one run: in total time if `metric` has METRIC_TOTAL, and
 * otherwise in self time. */
int64_t idle_wait_ns(const struct idle_rule *rule, const struct sampled_run *run, uint32_t number,
                     int metric);
/* Takes the waiting of idle threads out of `row`, which is the summary of row `number` of the
 * samples. Returns the number of the row of samples that it now sums up. The old one is
 * unchanged. */
uint32_t idle_leave_out(struct idle_rule *rule, struct diff_row *row, uint32_t number);

/* Sums of many rows, which are tested like one function.
 *
 * The waiting of idle threads is left out, since a sleeping thread does not make a program slower.
 * The exception is waiting that makes the whole program take longer. */
#pragma once

#include "analysis/diff/idle.h"

struct row_sum_input {
    const GArray *rows; /* struct diff_row, by pair number */
    struct run_table *table;
    const struct idle_rule *idle;
    int metric;
    double large_cpu_ns; /* Functions with this much CPU time before show the workload's size. */
};

/* The metric in which a sum is compared. It is always self time, because total times overlap. */
int row_sum_metric(int metric);
/* Adds up the rows that `includes` accepts, run by run. The result goes into the table as row
 * `number`, and its medians into `sum`. Under a per-call metric, each row's time is first scaled to
 * the number of calls that it had before. */
void row_sum_make(const struct row_sum_input *input, bool (*includes)(const struct diff_row *),
                  struct diff_row *sum, uint32_t number);

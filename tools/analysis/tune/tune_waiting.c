#include "analysis/tune/tune_waiting.h"

#include <math.h>

/* Bounds on preemption, as waiting per unit of CPU time. Even a quiet machine may cause the lower,
 * and even a crowded machine stays below the upper. */
static const double PREEMPTION_RATE_MIN = 0.1, PREEMPTION_RATE_MAX = 16;
/* A preemption lasts about this long for each thread that wants the core. */
static const double TIME_SLICE_NS = 4e6;
static const double RATE_MARGIN = 1.5, DEVIATIONS = 3;

/* The tiny functions are used as the reference only if, together, they have this share of the CPU
 * time of the function in question. */
static const double COMPARABLE_SHARE = 0.25;

struct pool {
    double cpu_ns, wait_ns;
};

static void pool_add(struct pool *pool, const struct profile_row *row, double sign)
{
    double cpu_ns = (double)duration_cpu_ns(row->sums.self);

    pool->cpu_ns += sign * cpu_ns;
    pool->wait_ns += sign * fmin((double)row->sums.self.wait_ns, PREEMPTION_RATE_MAX * cpu_ns);
}

static bool is_tiny(const struct profile_row *row)
{
    return (double)row->sums.self.wall_ns < SLOW_CALL_NS * (double)row->sums.calls;
}

/* Estimates the waiting per unit of CPU time that preemption causes, from all other functions.
 * Those with long calls may block too, so the tiny functions are the better reference. */
static double preemption_rate(const struct profile_row *row, struct pool all, struct pool tiny)
{
    pool_add(&all, row, -1);
    pool_add(&tiny, row, is_tiny(row) ? -1 : 0);

    bool has_enough = tiny.cpu_ns > COMPARABLE_SHARE * (double)duration_cpu_ns(row->sums.self);
    struct pool others = has_enough ? tiny : all;

    return fmax(others.wait_ns / fmax(others.cpu_ns, 1), PREEMPTION_RATE_MIN);
}

/* The most waiting that preemption explains. Preemption comes in whole time slices, so like a count
 * of random events its deviation grows with the square root of the expected amount. */
static double preempted_ns(const struct profile_row *row, double rate)
{
    double expected_ns = rate * (double)duration_cpu_ns(row->sums.self);
    double once_ns = TIME_SLICE_NS * (1 + rate);

    return RATE_MARGIN * expected_ns + DEVIATIONS * sqrt(expected_ns * once_ns) + STRAY_NS;
}

void tuning_find_waits(const struct profile *raw, int64_t *explained_ns)
{
    const struct profile_row *rows = (const void *)raw->rows->data;
    struct pool all = {0}, tiny = {0};

    for (guint i = 0; i < raw->rows->len; i++) {
        pool_add(&all, &rows[i], 1);
        pool_add(&tiny, &rows[i], is_tiny(&rows[i]));
    }
    for (const struct profile_row *row = rows; row < rows + raw->rows->len; row++) {
        int64_t most_ns = (int64_t)preempted_ns(row, preemption_rate(row, all, tiny));

        if (row->sums.self.wait_ns > most_ns)
            explained_ns[row->function->id] = most_ns;
    }
}

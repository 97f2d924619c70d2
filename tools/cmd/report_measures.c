#include "cmd/report.h"

const char *const measure_names[] = {"self", "total", "cpu",  "total-cpu", "wait", "user",
                                     "sys",  "calls", "mean", "name",      NULL};

const struct percentile percentiles[] = {
    {"min_ns", "Min", 0},    {"median_ns", "Median", 0.5}, {"p90_ns", "p90", 0.9},
    {"p99_ns", "p99", 0.99}, {"max_ns", "Max", 1},
};

const char *measure_needs(enum measure measure, const struct trace *trace)
{
    bool is_split = measure == MEASURE_USER || measure == MEASURE_SYS;

    if (measure == MEASURE_CALLS || measure == MEASURE_NAME)
        return NULL;
    if (is_split && !(trace->features & DWELL_FEATURE_USER_SYS))
        return "with --user-sys";
    if (!trace_has_wall_time(trace))
        return "without --clock=none";
    if (measure >= MEASURE_CPU && measure <= MEASURE_SYS && !trace_has_cpu_time(trace))
        return "without --clock=wall";
    return NULL;
}

struct duration measure_time(enum measure measure, const struct profile_sums *sums)
{
    switch (measure) {
    case MEASURE_SELF:
        return sums->self;
    case MEASURE_TOTAL:
    case MEASURE_MEAN:
        return sums->total;
    case MEASURE_CPU:
    case MEASURE_USER:
    case MEASURE_SYS:
        return duration_cpu(sums->self);
    case MEASURE_CPU_TOTAL:
        return duration_cpu(sums->total);
    case MEASURE_WAIT:
        return duration_wait(sums->self);
    default:
        return (struct duration){0};
    }
}

int64_t measure_idle_ns(enum measure measure, const struct profile_sums *sums)
{
    if (measure == MEASURE_SELF)
        return sums->idle_self_ns;
    if (measure == MEASURE_MEAN)
        return sums->idle_total_ns / (int64_t)MAX(sums->calls, 1);
    return measure == MEASURE_TOTAL ? sums->idle_total_ns : 0;
}

int64_t measure_row(enum measure measure, const struct profile *profile,
                    const struct profile_row *row)
{
    const struct profile_sums *sums = &row->sums;

    switch (measure) {
    case MEASURE_USER:
        return duration_cpu_ns(sums->self) - profile_row_system_ns(profile, row);
    case MEASURE_SYS:
        return profile_row_system_ns(profile, row);
    case MEASURE_CALLS:
        return (int64_t)sums->calls;
    case MEASURE_MEAN:
        return (sums->total.wall_ns - sums->inherited_ns) / (int64_t)MAX(sums->calls, 1);
    default:
        return measure_time(measure, sums).wall_ns;
    }
}

int64_t report_percentile_ns(const struct report *report, const struct profile_row *row,
                             const struct percentile *percentile)
{
    const struct function_durations *durations = durations_of(report->durations, row->function->id);

    if (!durations || durations->calls == 0)
        return -1;
    if (percentile->fraction == 0)
        return durations->min_ns;
    if (percentile->fraction == 1)
        return durations->max_ns;
    return durations_percentile_ns(durations, percentile->fraction);
}

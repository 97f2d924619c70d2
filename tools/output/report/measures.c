#include "output/report/measures.h"

#define NAME(id, name, title, kind, function) name,
#define TITLE(id, name, title, kind, function) title,
#define KIND(id, name, title, kind, function) kind,
#define FUNCTION(id, name, title, kind, function) function,

const char *const measure_names[] = {MEASURES(NAME) "name", NULL};
const char *const measure_titles[] = {MEASURES(TITLE) NULL};
const enum measure_kind measure_kinds[] = {MEASURES(KIND) KIND_COUNT};

static struct measurement of_time(struct duration time, int64_t idle_ns)
{
    return (struct measurement){time.wall_ns, idle_ns, time};
}

static struct measurement self_wall(const struct profile *profile G_GNUC_UNUSED,
                                    const struct profile_row *row)
{
    return of_time(row->sums.self, row->sums.idle_self_ns);
}

static struct measurement total_wall(const struct profile *profile G_GNUC_UNUSED,
                                     const struct profile_row *row)
{
    return of_time(row->sums.total, row->sums.idle_total_ns);
}

static struct measurement self_cpu(const struct profile *profile G_GNUC_UNUSED,
                                   const struct profile_row *row)
{
    return of_time(duration_cpu(row->sums.self), 0);
}

static struct measurement total_cpu(const struct profile *profile G_GNUC_UNUSED,
                                    const struct profile_row *row)
{
    return of_time(duration_cpu(row->sums.total), 0);
}

static struct measurement self_wait(const struct profile *profile G_GNUC_UNUSED,
                                    const struct profile_row *row)
{
    return of_time(duration_wait(row->sums.self), 0);
}

static struct measurement self_system(const struct profile *profile, const struct profile_row *row)
{
    return (struct measurement){profile_row_system_ns(profile, row), 0,
                                duration_cpu(row->sums.self)};
}

static struct measurement self_user(const struct profile *profile, const struct profile_row *row)
{
    return (struct measurement){duration_cpu_ns(row->sums.self) -
                                    profile_row_system_ns(profile, row),
                                0, duration_cpu(row->sums.self)};
}

static struct measurement call_count(const struct profile *profile G_GNUC_UNUSED,
                                     const struct profile_row *row)
{
    return (struct measurement){.value = (int64_t)row->sums.calls};
}

/* Time that a forked child spent in a call that its parent began is left out of the mean. */
static struct measurement mean_wall(const struct profile *profile G_GNUC_UNUSED,
                                    const struct profile_row *row)
{
    const struct profile_sums *sums = &row->sums;
    int64_t calls = (int64_t)MAX(sums->calls, 1);

    return (struct measurement){(sums->total.wall_ns - sums->inherited_ns) / calls,
                                sums->idle_total_ns / calls, sums->total};
}

struct measurement measure_row(enum measure measure, const struct profile *profile,
                               const struct profile_row *row)
{
    static struct measurement (*const functions[])(
        const struct profile *, const struct profile_row *) = {MEASURES(FUNCTION)};

    return measure < MEASURE_COLUMNS ? functions[measure](profile, row) : (struct measurement){0};
}

const char *measure_needs(enum measure measure, const struct trace *trace)
{
    enum measure_kind kind = measure_kinds[measure];

    if (kind == KIND_COUNT)
        return NULL;
    if (kind == KIND_CPU_SPLIT && !(trace->features & DWELL_FEATURE_USER_SYS))
        return "with --user-sys";
    if (!trace_has_wall_time(trace))
        return "without --clock=none";
    return kind_needs_cpu_clock(kind) && !trace_has_cpu_time(trace) ? "without --clock=wall" : NULL;
}

#include "output/report/measures.h"

#include "output/notices.h"

#define NAME(id, name, title, kind) name,
#define TITLE(id, name, title, kind) title,
#define KIND(id, name, title, kind) kind,

const char *const measure_names[] = {MEASURES(NAME) "name", NULL};
const char *const measure_titles[] = {MEASURES(TITLE) NULL};
const enum measure_kind measure_kinds[] = {MEASURES(KIND) KIND_COUNT};

static struct measurement of_time(struct duration time, int64_t idle_ns)
{
    return (struct measurement){time.wall_ns, idle_ns, time};
}

struct measurement measure_row(enum measure measure, const struct profile *profile,
                               const struct profile_row *row)
{
    const struct profile_sums *sums = &row->sums;
    int64_t calls = (int64_t)MAX(profile_sums_kept_calls(sums), 1);

    switch (measure) {
    case MEASURE_SELF:
        return of_time(sums->self, sums->idle_self_ns);
    case MEASURE_TOTAL:
        return of_time(sums->total, sums->idle_total_ns);
    case MEASURE_CPU:
        return of_time(duration_cpu(sums->self), 0);
    case MEASURE_CPU_TOTAL:
        return of_time(duration_cpu(sums->total), 0);
    case MEASURE_WAIT:
        return of_time(duration_wait(sums->self), 0);
    case MEASURE_BLOCKED:
        return of_time(duration_blocked(sums->self), 0);
    case MEASURE_RUNNABLE:
        return of_time(duration_runnable(sums->self), 0);
    case MEASURE_USER:
        return (struct measurement){duration_cpu_ns(sums->self) -
                                        profile_row_system_ns(profile, row),
                                    0, duration_cpu(sums->self)};
    case MEASURE_SYS:
        return (struct measurement){profile_row_system_ns(profile, row), 0,
                                    duration_cpu(sums->self)};
    case MEASURE_CALLS:
        return (struct measurement){.value = (int64_t)sums->calls};
    case MEASURE_MEAN:
        /* Time that a forked child spent in a call that its parent began is left out. */
        return (struct measurement){(sums->total.wall_ns - sums->inherited_ns) / calls,
                                    sums->idle_total_ns / calls, sums->total};
    case MEASURE_NAME:
        break;
    }
    return (struct measurement){0};
}

int64_t measure_share_base_ns(enum measure measure, const struct walk_summary *summary)
{
    bool is_cpu = measure_kinds[measure] == KIND_CPU || measure_kinds[measure] == KIND_CPU_SPLIT;

    return is_cpu ? summary->cpu_ns : summary->share_base_ns;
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
    if (kind_needs_cpu_clock(kind) && !trace_has_cpu_time(trace))
        return "without --clock=wall";
    return kind == KIND_WAIT_SPLIT && !trace_splits_waits(trace) ? NOTICE_SPLIT_NEEDS : NULL;
}

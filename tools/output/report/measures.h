/* The numeric columns of `dwell report`, which are also the keys of --sort.
 *
 * To add a column, add a line to MEASURES and a case to measure_row(). The table,
 * --sort, --by rank, the help and completion all follow from that. The fields of CSV and JSON
 * are listed in profile_row_json(). */
#pragma once

#include "analysis/profile.h"

/* The kind decides which clock a measure needs, its unit, and what its Share is a part of. */
enum measure_kind {
    KIND_COUNT,
    KIND_WALL,
    KIND_WALL_PER_CALL,
    KIND_WAIT,
    KIND_WAIT_SPLIT, /* Blocked or runnable time. */
    KIND_CPU,
    KIND_CPU_SPLIT, /* User or system time. */
};

static inline bool kind_is_wait(enum measure_kind kind)
{
    return kind == KIND_WAIT || kind == KIND_WAIT_SPLIT;
}

static inline bool kind_needs_cpu_clock(enum measure_kind kind)
{
    return kind_is_wait(kind) || kind == KIND_CPU || kind == KIND_CPU_SPLIT;
}

/* X(id, key of --sort, title, kind), in the order of the table's columns. */
#define MEASURES(X)                                                                                \
    X(SELF, "self", "Self", KIND_WALL)                                                             \
    X(TOTAL, "total", "Total", KIND_WALL)                                                          \
    X(CPU, "cpu", "CPU", KIND_CPU)                                                                 \
    X(CPU_TOTAL, "total-cpu", "Total CPU", KIND_CPU)                                               \
    X(WAIT, "wait", "Wait", KIND_WAIT)                                                             \
    X(BLOCKED, "blocked", "Blocked", KIND_WAIT_SPLIT)                                              \
    X(RUNNABLE, "runnable", "Runnable", KIND_WAIT_SPLIT)                                           \
    X(USER, "user", "User", KIND_CPU_SPLIT)                                                        \
    X(SYS, "sys", "Sys", KIND_CPU_SPLIT)                                                           \
    X(CALLS, "calls", "Calls", KIND_COUNT)                                                         \
    X(MEAN, "mean", "Mean", KIND_WALL_PER_CALL)

#define MEASURE_ID(id, ...) MEASURE_##id,
/* MEASURE_NAME is a key of --sort but not a column. Its value is 0 in every row. */
enum measure { MEASURES(MEASURE_ID) MEASURE_NAME, MEASURE_COLUMNS = MEASURE_NAME };

/* Whether a time leaves out that of timed callees. */
static inline bool measure_is_self(enum measure measure)
{
    return measure != MEASURE_TOTAL && measure != MEASURE_CPU_TOTAL && measure != MEASURE_MEAN;
}

/* One cell of a column. */
struct measurement {
    int64_t value;
    int64_t idle_ns;      /* The part of `value` that is the waiting of idle threads. */
    struct duration time; /* The time that `value` comes from, with its error. Zero for a count. */
};

/* All are indexed by enum measure. The names end with NULL. */
extern const char *const measure_names[];
extern const char *const measure_titles[];
extern const enum measure_kind measure_kinds[];

/* `profile` may be NULL, except for user and system time. */
struct measurement measure_row(enum measure measure, const struct profile *profile,
                               const struct profile_row *row);
/* What the Share of a time is a part of. */
int64_t measure_share_base_ns(enum measure measure, const struct walk_summary *summary);
/* Returns NULL if the trace has the measure, and otherwise how it should have been recorded. */
const char *measure_needs(enum measure measure, const struct trace *trace);

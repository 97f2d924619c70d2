/* A function's time, split over the lines of its source. Line 0 means that the line is unknown.
 *
 * The parts come from site_parts.h and sampled_parts.h. With call sites they add up to the
 * function's total, and without them to its own time, which includes what is inlined in it. */
#pragma once

#include "analysis/choice.h"
#include "symbols/call_lines.h"
#include "trace/walk.h"

enum part_kind {
    PART_OWN, /* Own time between two call sites. If samples divide it, only its waiting. */
    PART_SAMPLED,
    PART_CALL,
    /* These have no line: */
    PART_UNSAMPLED, /* Own CPU time that no sample stands for. */
    PART_WAITING,   /* Own waiting, without call sites. */
    PART_UNTIMED,   /* The calls that it made of which no site was recorded. */
    PART_KINDS
};

struct annotation_part {
    enum part_kind kind;
    int line;                      /* Of the call; for own time, where it ended. */
    int from_line;                 /* Where own time began. */
    const struct function *callee; /* What is called there, or what samples found inlined. */
    bool is_inlined;
    uint64_t count;
    struct duration time;
};

struct annotation {
    const struct function *function;
    struct function_text text; /* Its file is NULL without debug data. */
    bool has_sites, is_sampled;
    uint64_t calls;
    bool has_inexact_calls; /* As in struct profile_sums. */
    /* No part counts these: its own calls that were only counted, and about how many it made. */
    uint64_t counted_calls, counted_calls_made;
    struct duration forked; /* Time in forked children. The parts include it; `total` does not. */
    struct duration total, sum; /* The second is that of the parts. */
    struct duration in_copies;  /* In copies that are inlined elsewhere, and were left out. */
    GArray *parts; /* struct annotation_part: by line, by kind, and then the longest. */
};

/* The annotations of the functions that match a pattern, while they are being made. */
struct annotations {
    struct choice chosen;
    GPtrArray *list;
    GHashTable *by_function;
};

struct annotations annotations_begin(struct trace *trace, const char *pattern);
/* Returns NULL if the function has none yet. */
struct annotation *annotations_look_up(const struct annotations *annotations, uint32_t function);
/* Adds one if the function has none yet. */
struct annotation *annotations_find(struct annotations *annotations, uint32_t id);
/* Returns the list, the most wall time first. */
GPtrArray *annotations_end(struct annotations *annotations);

struct line_range {
    int first, last;
};

/* The time of a range of lines. Between two call sites, a loop can run any lines that make no
 * traced call, so own time cannot be placed for certain. The range took at least `in_calls` and
 * `sampled`, and at most the sum of `in_calls`, `own` and `uncertain`. */
struct range_sums {
    uint64_t calls;
    struct duration in_calls;
    struct duration own;       /* From a site in the range to a later one: likely spent there. */
    struct duration sampled;   /* What samples found there. `own` includes it. */
    struct duration uncertain; /* All other own time between sites, and time without a line. */
    bool is_whole;             /* The range holds the whole function, so `own` is certain too. */
};

struct range_sums annotation_sum(const struct annotation *annotation, struct line_range range);

static inline struct duration range_sums_total(struct range_sums sums)
{
    duration_add(&sums.own, sums.in_calls);
    return sums.own;
}

static inline bool annotation_is_only_sampled(const struct annotation *annotation)
{
    return annotation->calls == 0 && annotation->is_sampled && !annotation->has_sites;
}

/* Samples alone place no waiting, so shares are then of CPU time. */
static inline bool annotation_shares_cpu(const struct annotation *annotation)
{
    return annotation->is_sampled && !annotation->has_sites;
}

static inline double annotation_share(const struct annotation *annotation, struct duration time)
{
    return annotation_shares_cpu(annotation)
               ? (double)duration_cpu_ns(time) / (double)duration_cpu_ns(annotation->sum)
               : (double)time.wall_ns / (double)annotation->sum.wall_ns;
}

/* The calls of some functions, grouped by one argument or by what they returned. */
#pragma once

#include "analysis/calls/histograms.h"
#include "analysis/calls/value_ids.h"

typedef struct value_groups {
    struct trace *trace;
    struct walk_summary summary;
    const char *variable;
    bool by_cpu;
    uint32_t count;
    bool has_several_functions;
    uint64_t untimed_calls; /* They are in no group. */

    /* Private. */
    struct value_ids *ids;
    GArray *by_id, *sums;
    uint32_t *order; /* Ids. */
    struct histograms histograms;
    GArray *buckets; /* Of the latest row. */
    GMutex lock;
} ValueGroups;

/* The calls of one function that have one value. */
struct value_row {
    uint32_t function;
    struct value value;
    struct duration total;
    struct function_durations durations; /* By the chosen clock. It has no slowest calls. */
};

/* For the functions that match `pattern` and have `variable`. */
struct value_groups *value_groups_create(struct trace *trace, const struct query *query,
                                         const char *pattern, const char *variable, bool by_cpu);
void value_groups_destroy(struct value_groups *groups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ValueGroups, value_groups_destroy)

/* Rank 0 has the most time. The row lasts until the next is asked for. */
struct value_row value_groups_row(const struct value_groups *groups, uint32_t rank);

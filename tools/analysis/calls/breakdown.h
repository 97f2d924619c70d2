/* Where the time of one call went: a tree with a node for each path of calls below it, the
 * marks that were made within it, its callers and its values.
 *
 * Node 0 is the call itself, and a parent comes before its children. Below node 0 recursion is
 * folded, so no path names a function twice. */
#pragma once

#include "trace/duration.h"
#include "trace/pair_map.h"
#include "trace/values.h"

enum { BREAKDOWN_MARKS_MAX = 100 };

struct breakdown_node {
    uint32_t function, parent;
    uint32_t first_child, next_sibling; /* 0 if there is none. */
    uint64_t calls;                     /* The timed calls that its parent made. */
    bool is_sampled;                    /* A sample has found it below a timed call. */
    struct duration self;
    struct duration omitted; /* The self time of callees that the query omits. */

    /* Set by breakdown_finish(). */
    struct duration total;
    struct duration measured; /* The total before samples moved any time. */
};

struct breakdown_mark {
    int64_t time_ns;
    char *text;
};

typedef struct breakdown {
    GArray *nodes;
    GArray *marks;                        /* The first BREAKDOWN_MARKS_MAX, in order. */
    uint64_t mark_count;                  /* Of all. */
    GArray *callers;                      /* The ids of its shown callers, outermost first. */
    GByteArray *arguments, *return_value; /* Lists of values, or NULL. */

    /* Private. */
    struct pair_map links;        /* From a node and a function to the node of such a call. */
    GArray *samples;              /* struct sampled_time */
    struct pair_map sample_index; /* From a holder and a node to a place in `samples`, plus 1. */
} Breakdown;

struct breakdown *breakdown_create(uint32_t function);
void breakdown_destroy(struct breakdown *breakdown);

static inline struct breakdown_node *breakdown_node(const struct breakdown *breakdown,
                                                    uint32_t node)
{
    return &g_array_index(breakdown->nodes, struct breakdown_node, node);
}

uint32_t breakdown_link_slowly(struct breakdown *breakdown, uint32_t parent, uint32_t function);

/* The node of `calls` calls of `function` that were made from `parent`. */
static inline uint32_t breakdown_link(struct breakdown *breakdown, uint32_t parent,
                                      uint32_t function, uint64_t calls)
{
    uint32_t node = (uint32_t)*pair_map_at(&breakdown->links, parent, function);

    if (G_UNLIKELY(node == 0))
        node = breakdown_link_slowly(breakdown, parent, function);
    if (node > parent)
        breakdown_node(breakdown, node)->calls += calls;
    return node;
}

/* A sample found the thread in `node`, while `holder` was the innermost timed call. The two may be
 * equal. It stands for either CPU time or waiting. */
void breakdown_add_sample(struct breakdown *breakdown, uint32_t holder, uint32_t node,
                          int64_t cpu_ns, int64_t wait_ns);
void breakdown_add_mark(struct breakdown *breakdown, int64_t time_ns, const char *text);
/* Adds `part` without its callers and values. Its node 0 becomes `node`. Neither may be finished.
 */
void breakdown_add(struct breakdown *breakdown, uint32_t node, const struct breakdown *part);
/* Divides self times by the samples, and sums the totals. */
void breakdown_finish(struct breakdown *breakdown);
/* One of the call's values, which may be unknown. */
struct value breakdown_value(const struct breakdown *breakdown, const char *variable);
/* 0 if `parent` has no such child. */
uint32_t breakdown_find_child(const struct breakdown *breakdown, uint32_t parent,
                              uint32_t function);

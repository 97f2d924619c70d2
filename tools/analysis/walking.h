/* A sequential walk, for analyses that need each thread's calls in order. */
#pragma once

#include "trace/walk.h"

/* Walks the selected threads one after another, each from its start to its end. */
static inline void walk_in_order(struct trace *trace, const struct query *query,
                                 const struct visitor *visitor, void *state)
{
    struct walk *walk = walk_create(trace, query, visitor, state);

    for (guint i = 0; i < trace->threads->len; i++) {
        if (!query_selects_thread(query, trace->threads->pdata[i]))
            continue;
        for (walk_start(walk, trace->threads->pdata[i]); walk_advance(walk);)
            continue;
    }
    walk_destroy(walk);
}

/* Streams every call of some functions, with its values. */
#pragma once

#include "analysis/choice.h"
#include "trace/call_joiner.h"

struct call_consumer {
    /* `values` has the arguments and then the return value. Neither outlasts the callback. */
    void (*take)(void *state, const struct whole_call *call, struct values values);
    /* Optional: calls that were only counted. */
    void (*counted)(void *state, const struct batch *batch);
    /* As in struct visitor, for calls_gather(). */
    void *(*create)(void *result);
    void (*merge)(void *result, void *state);
};

/* Passes the calls thread by thread, in the order in which they ended. `choice` must be unused. */
void calls_list(struct trace *trace, const struct query *query, struct choice choice,
                const struct call_consumer *consumer, void *state);
/* The same on every core, in no particular order. */
struct walk_summary calls_gather(struct trace *trace, const struct query *query,
                                 struct choice choice, const struct call_consumer *consumer,
                                 void *result);

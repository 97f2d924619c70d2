/* One call from its beginning to its end. */
#pragma once

#include "trace/values.h"
#include "trace/walk.h"

enum { CALL_ENDING_FLAGS = CALL_ENDED | CALL_ABANDONED | CALL_UNFINISHED | CALL_SUSPENDED };

/* A time for which a call was at one depth of one thread's stack. A call has one, unless it was
 * suspended. Another walk finds the call's pieces by them. */
struct stay {
    const struct thread *thread;
    uint32_t depth;
    struct span span;
};

struct whole_call {
    uint32_t function;
    uint32_t depth;              /* On the walk's stack, when it began. */
    uint32_t flags;              /* Without CALL_ENDED, it went on past the range or the trace. */
    bool lacks_stays;            /* It had thousands, and only the longest were kept. */
    const struct thread *thread; /* Where it began. */
    struct span span;            /* True time. */
    struct duration self, total;
    GByteArray *values; /* Those that a joiner was given, or NULL. */
    GArray *stays;      /* Private. NULL unless it was suspended. */
};

/* To be called from a visitor's leave(). */
static inline struct whole_call whole_call_from_piece(const struct walk *walk,
                                                      const struct call *call)
{
    return (struct whole_call){
        .function = call->function,
        .depth = (uint32_t)(call - walk->stack),
        .flags = call->flags,
        .thread = walk->thread,
        .span = {call->start_ns, walk->now_ns},
        .self = call->self,
        .total = call_total(walk, call),
    };
}

struct whole_call whole_call_copy(const struct whole_call *call);
void whole_call_clear(struct whole_call *call);
/* Adds `piece`, which directly follows `call`, and clears `piece`. */
void whole_call_extend(struct whole_call *call, struct whole_call *piece);
/* Appends each struct stay of the call, in no particular order. */
void whole_call_list_stays(const struct whole_call *call, GArray *stays);
/* A total order by start, for breaking ties. 0 means that they are the same call. */
int whole_call_compare(const struct whole_call *a, const struct whole_call *b);

/* Whether the call ended within the part of the trace that was read. */
static inline bool whole_call_is_finished(const struct whole_call *call)
{
    return (call->flags & (CALL_ENDED | CALL_UNFINISHED)) == CALL_ENDED;
}

static inline bool call_is_whole(const struct call *call)
{
    return (call->flags & (CALL_NEW | CALL_ENDED)) == (CALL_NEW | CALL_ENDED);
}

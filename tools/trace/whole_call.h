/* One call from its beginning to its end, and its direct callees. */
#pragma once

#include "trace/walk.h"

enum { CALL_ENDING_FLAGS = CALL_ENDED | CALL_ABANDONED | CALL_UNFINISHED | CALL_SUSPENDED };

struct callee_time {
    uint32_t function;
    uint64_t calls;
    struct duration total;
};

struct callee_list {
    struct callee_time *items;
    size_t count;
};

struct whole_call {
    uint32_t function;
    uint32_t depth;              /* On the walk's stack, when it began. */
    uint32_t flags;              /* Without CALL_ENDED, it went on past the range or the trace. */
    const struct thread *thread; /* Where it began. */
    struct span span;            /* True time. */
    struct duration self, total;
    struct callee_list callees; /* Owned by the call; sorted by function id. */
};

/* To be called from a visitor's leave(). Copies `callees`. */
struct whole_call whole_call_from_piece(const struct walk *walk, const struct call *call,
                                        struct callee_list callees);
struct whole_call whole_call_copy(const struct whole_call *call);
void whole_call_clear(struct whole_call *call);
void whole_call_add_callees(struct whole_call *call, struct callee_list more);
/* Adds `piece`, which directly follows `call`, and clears `piece`. */
void whole_call_extend(struct whole_call *call, struct whole_call *piece);

static inline bool call_is_whole(const struct call *call)
{
    return (call->flags & (CALL_NEW | CALL_ENDED)) == (CALL_NEW | CALL_ENDED);
}

/* Whole calls, from the pieces that a walk shows.
 *
 * Nearly every call is one piece. The others go through a stitcher, which joins at once what it
 * can, and keeps the rest until every worker is done. Each call that a profile counts comes out
 * exactly once. A call whose beginning lies outside the trace or the query never does. */
#pragma once

#include "trace/walk.h"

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
    struct callee_list callees; /* Its own copy, in the order of function ids. */
};

/* In leave(). The list is copied. */
struct whole_call whole_call_from_piece(const struct walk *walk, const struct call *call,
                                        struct callee_list callees);
struct whole_call whole_call_copy(const struct whole_call *call);
void whole_call_clear(struct whole_call *call);

static inline bool call_is_whole(const struct call *call)
{
    return (call->flags & (CALL_NEW | CALL_ENDED)) == (CALL_NEW | CALL_ENDED);
}

/* Gets each finished call, and must clear it. */
typedef void whole_call_sink(void *context, struct whole_call *call);

struct stitcher *stitcher_create(whole_call_sink *sink, void *context);
void stitcher_destroy(struct stitcher *stitcher);
/* On entering a piece that is not CALL_NEW. */
void stitcher_enter(struct stitcher *stitcher, const struct walk *walk, const struct call *call);
/* On leaving a piece that is not a whole call. */
void stitcher_leave(struct stitcher *stitcher, const struct walk *walk, const struct call *call,
                    struct callee_list callees);
/* At the end of each stretch of blocks. */
void stitcher_end_stretch(struct stitcher *stitcher);
/* Takes what `part` still holds. */
void stitcher_merge(struct stitcher *stitcher, struct stitcher *part);
void stitcher_finish(struct stitcher *stitcher);

/* The walker's inner loop, which takes plain entries and exits. It is in a header so that each
 * visitor gets a copy with its callbacks inlined. */
#pragma once

#include "trace/walk_stack.h"
#include "trace/walk_step.h"

/* Takes the step if it is a plain entry or exit. Returns the new top of the stack, or NULL. */
WALK_INLINE struct call *walk_plain_step(struct walk *restrict walk, struct call *top, uint32_t op,
                                         uint32_t ticks, walk_callback *enter, walk_callback *leave)
{
    bool is_timed = ticks != DWELL_TICKS_UNTIMED;

    if (op == DWELL_OP_EXIT) {
        if (G_UNLIKELY(top == walk->stack))
            return NULL;
        walk_pass_ticks(walk, top, ticks);
        if (!is_timed)
            walk_charge_estimate(walk, top);
        walk_pop(walk, top, CALL_ENDED, leave);
        return top - 1;
    }
    if (G_UNLIKELY(op - DWELL_OP_ENTER >= walk->origin_count || top == walk->stack_end))
        return NULL;
    walk_pass_ticks(walk, top, ticks);
    walk_push(walk, top + 1, &walk->origins[op - DWELL_OP_ENTER],
              is_timed ? 0 : walk->untimed_flags, enter);
    return top + 1;
}

/* Walks the current block. Its ticks end with DWELL_TICKS_GAP, so the two inner loops need no other
 * bound. The first timed step after untimed ones takes the slow path, which settles their
 * estimates. */
WALK_INLINE void walk_loop(struct walk *restrict walk, walk_callback *enter, walk_callback *leave)
{
    do {
        const uint16_t *op = walk->op;
        const uint8_t *ticks = walk->ticks;
        struct call *top = walk->top;

        if (walk->untimed_spent == 0) {
            while (*ticks < DWELL_TICKS_UNTIMED && walk->now_ns < walk->fast_limit_ns &&
                   (top = walk_plain_step(walk, top, *op, *ticks, enter, leave)))
                op++, ticks++;
        }
        while (top && *ticks == DWELL_TICKS_UNTIMED &&
               (top = walk_plain_step(walk, top, *op, DWELL_TICKS_UNTIMED, enter, leave)))
            op++, ticks++;
        walk->op = op;
        walk->ticks = ticks;
    } while (walk_slow_step(walk));
}

#define WALK_DEFINE_LOOP(name, on_enter, on_leave)                                                 \
    static void name(struct walk *walk)                                                            \
    {                                                                                              \
        walk_loop(walk, on_enter, on_leave);                                                       \
    }
#define WALK_VISIT(name, on_enter, on_leave)                                                       \
    .loop = (name), .enter = (on_enter), .leave = (on_leave)

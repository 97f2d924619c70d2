/* Reads ahead in a chunk, to learn which stacks its events are on. */
#pragma once

#include "common/format/encode/contexts.h"

/* Whether `exit` leaves this very frame, and not the same call on another stack. The exit hook may
 * be a tail call, and then has the stack pointer of the frame's caller. */
static inline bool is_exit_of(struct dwell_slot exit, struct dwell_slot frame,
                              uint64_t caller_stack)
{
    uint64_t stack = slot_stack(exit);

    return same_call(exit.what, frame.what) && stack + NEAR_BYTES > slot_stack(frame) &&
           (stack < slot_stack(frame) + NEAR_BYTES ||
            (stack <= caller_stack && caller_stack < DWELL_REGION_STACK));
}

static inline bool is_exact(struct dwell_slot exit, struct dwell_slot frame, uint64_t caller_stack)
{
    return slot_stack(exit) == slot_stack(frame) || slot_stack(exit) == caller_stack;
}

/* Whether `exit` may leave `top` after alloca() or a variable-length array has grown that frame.
 * Such an exit can lie anywhere below its entry, even near the same call on another stack. So only
 * an exact match there proves that a thread has switched stacks for the first time. */
static inline bool may_have_grown(struct dwell_slot exit, struct dwell_slot top)
{
    return same_call(exit.what, top.what) && slot_stack(exit) + NEAR_BYTES <= slot_stack(top);
}

/* How many of frames[1..depth] can be on one stack with `entry`. */
uint32_t depth_above_entry(const struct dwell_slot *frames, uint32_t depth,
                           struct dwell_slot entry);

/* Whether `exit` does leave a `top` that has grown. If so, the next call is far from the exit's
 * stack pointer. After a switch to a lower stack, the next call would be near it. */
bool lookahead_leaves_grown(struct dwell_slot exit, struct dwell_slot top, struct slots ahead);

/* Whether a frame returns after the thread has been seen higher on the stack than that frame. That
 * cannot happen with a single stack. */
bool lookahead_finds_switch(struct dwell_encoder *encoder, struct slots slots);

enum relation { RELATION_UNKNOWN, RELATION_CALLED, RELATION_APART };

/* Tells whether the top frame of `stack` has called `entry`, or is on another stack because it runs
 * while `entry` is still open. */
enum relation lookahead_relate(const struct dwell_track *track, const struct stack_ends *stack,
                               struct dwell_slot entry, struct slots ahead);

/* Collects the exits of frames that are already open on the stack at `stack`, innermost first, and
 * returns their count. It stops at the next switch: at its note if `is_noted`, or else also at a
 * long step of the stack pointer. */
size_t lookahead_open_frames(struct slots slots, uint64_t stack, bool is_noted,
                             struct dwell_slot *exits, size_t capacity);

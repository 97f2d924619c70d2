/* What the rest of a chunk shows about the stacks that its events are on. */
#pragma once

#include "common/format/contexts.h"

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

/* alloca() and arrays of variable length put an exit anywhere below its frame. So to be near the
 * same call on another stack is not enough to prove a first switch: it must be exact. */
static inline bool may_have_grown(struct dwell_slot exit, struct dwell_slot top)
{
    return same_call(exit.what, top.what) && slot_stack(exit) + NEAR_BYTES <= slot_stack(top);
}

/* How many of frames[1..depth] can be on one stack with `entry`. */
uint32_t depth_above_entry(const struct dwell_slot *frames, uint32_t depth,
                           struct dwell_slot entry);

/* Whether `exit` leaves a `top` that has grown. After the same call on a lower stack, the thread
 * would stay down there. */
bool lookahead_leaves_grown(struct dwell_slot exit, struct dwell_slot top, struct slots ahead);

/* Whether a frame returns after the thread has been seen above it, which no single stack allows. */
bool lookahead_finds_switch(struct dwell_encoder *encoder, struct slots slots);

enum relation { RELATION_UNKNOWN, RELATION_CALLED, RELATION_APART };

/* Whether the top frame of `stack` has called `entry`, or runs on while that is open. */
enum relation lookahead_relate(const struct stack_ends *stack, struct dwell_slot entry,
                               struct slots ahead);

/* Collects the exits of frames that are open already on the stack at `stack`, innermost first. It
 * stops at the next switch, which a note tells of if `is_noted`. Returns how many there are. */
size_t lookahead_open_frames(struct slots slots, uint64_t stack, bool is_noted,
                             struct dwell_slot *exits, size_t capacity);

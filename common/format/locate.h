/* Finds the stack that an event is on, among the thread's own and those that it has suspended.
 *
 * An exit is on the stack that has its frame, by function, tag and stack pointer. An entry is on
 * the stack whose top frame is nearest above it, unless it starts a new one. That takes a guess,
 * since a new stack looks like a large frame. */
#pragma once

#include "common/format/contexts.h"

/* No frame is this large. */
#define FRAME_BYTES_MAX (UINT64_C(1) << 32)

enum {
    /* What a library that copies stacks puts between a frame and the first of a new fiber. */
    LAUNCH_BYTES_MIN = 128,
};

/* A frame of a suspended stack, or of the thread's own if `context` is 0. */
struct place {
    uint32_t context, depth;
    uint64_t inner_what; /* Of the next frame, or 0 if this is the top one. */
    bool is_exact;       /* The event has just the stack pointer that is to be expected there. */
};

/* Host frames, and regions outside every function, have no stack pointer. */
static inline bool is_placed(struct dwell_slot frame)
{
    return slot_stack(frame) < DWELL_REGION_STACK;
}

/* Of the thread's frames from depth `first` to `last`. */
struct stack_ends locate_ends(const struct dwell_track *track, uint32_t first, uint32_t last);

/* The frame that `exit` leaves. Its depth is 0 if there is none. */
struct place locate_open_frame(const struct dwell_track *track, struct dwell_slot exit);
struct place locate_suspended_frame(const struct dwell_track *track, struct dwell_slot exit,
                                    struct slots slots);
/* Whether a stack that was suspended later has some of this one's addresses. */
bool locate_is_overwritten(const struct dwell_contexts *contexts, uint32_t context);
/* Whether an entry below the top frame of `stack` is the first on a new stack. */
bool locate_starts_stack(const struct dwell_track *track, const struct stack_ends *stack,
                         struct dwell_slot entry, struct slots ahead);

/* These return a context, or 0. */

/* The one that may have called `entry`, with which `slots` begin. `limit` is the stack pointer of
 * the nearest open frame above it. */
uint32_t locate_caller(const struct dwell_track *track, struct dwell_slot entry, struct slots slots,
                       uint64_t limit);
/* The one that a jump to `target` lands on. */
uint32_t locate_landing(const struct dwell_track *track, uint64_t target, struct slots ahead);
/* The one that a note said was left at `stack`. */
uint32_t locate_noted(const struct dwell_track *track, uint64_t stack, struct slots ahead);

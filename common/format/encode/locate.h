/* Finds the stack that an event is on, among the thread's current stack and its suspended ones.
 *
 * An exit is on the stack that has its frame, by function, tag and stack pointer. An entry is on
 * the stack whose top frame is nearest above it, unless it starts a new stack. That is a guess,
 * since a new stack looks like a large frame. */
#pragma once

#include "common/format/encode/contexts.h"

/* No frame is this large. */
#define FRAME_BYTES_MAX (UINT64_C(1) << 32)

enum {
    /* A library that copies stacks uses at least this much stack between the frame that starts a
     * fiber and the fiber's first frame. */
    FIBER_START_BYTES_MIN = 128,
};

/* A frame of a suspended stack, or of the current stack if `context` is 0. */
struct place {
    uint32_t context, depth;
    uint64_t inner_what; /* The `what` of the frame's callee, or 0 for the top frame. */
    bool is_exact;       /* The event has exactly the stack pointer expected there. */
};

/* Unwound frames, and regions outside every function, have no stack pointer. */
static inline bool has_stack_pointer(struct dwell_slot frame)
{
    return slot_stack(frame) < DWELL_REGION_STACK;
}

/* The ends of the current stack's frames from depth `first` to `last`. */
struct stack_ends locate_ends(const struct dwell_track *track, uint32_t first, uint32_t last);

/* The frame that `exit` leaves. Its depth is 0 if there is none. */
struct place locate_open_frame(const struct dwell_track *track, struct dwell_slot exit);
struct place locate_suspended_frame(const struct dwell_track *track, struct dwell_slot exit,
                                    struct slots slots);
/* Whether a stack that was suspended later overlaps this context, as copied stacks do. */
bool locate_is_overwritten(const struct dwell_contexts *contexts, uint32_t context);
/* Whether an entry below the top frame of `stack` is the first on a new stack. */
bool locate_starts_stack(const struct dwell_track *track, const struct stack_ends *stack,
                         struct dwell_slot entry, struct slots ahead);

/* These return the number of a context, or 0. */

/* The context that may have called `entry`, the first of `slots`. `limit` is the stack pointer of
 * the nearest open frame above the entry. */
uint32_t locate_caller(const struct dwell_track *track, struct dwell_slot entry, struct slots slots,
                       uint64_t limit);
/* The context that a jump to `target` lands on. */
uint32_t locate_landing(const struct dwell_track *track, uint64_t target, struct slots ahead);
/* The context that a DWELL_NOTE_SUSPEND left at `stack`. */
uint32_t locate_noted(const struct dwell_track *track, uint64_t stack, struct slots ahead);

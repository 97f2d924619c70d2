/* Questions that the encoder asks about a slot. An open frame is stored as the slot of its entry,
 * so they apply to frames too. */
#pragma once

#include "common/format/ring.h"

enum {
    /* Stack pointers that differ by less are on one stack, since no fiber's stack is so small. */
    NEAR_BYTES = 2048,
    /* With no other evidence, a stack pointer this far from a fiber's frame is on another stack. */
    FIBER_STACK_BYTES = 48 << 10,
};

/* A range of a chunk's slots. One named `ahead` begins just after the event being encoded. */
struct slots {
    const struct dwell_slot *next, *end;
};

/* A region has no stack frame, so it takes the tag and the stack pointer of the frame that it is
 * in. It therefore ends with that function at the latest. */
static inline struct dwell_slot frame_of_region(const struct dwell_slot *top, uint64_t number)
{
    return (struct dwell_slot){
        dwell_call_what(DWELL_SLOT_ENTER, number, (uint16_t)top->what >> DWELL_SLOT_TAG_SHIFT),
        top->when};
}

static inline bool slot_is_note(uint64_t what, enum dwell_note note)
{
    return (uint16_t)what == dwell_note_what(note, 0);
}

static inline bool note_is_timed(uint64_t what)
{
    return (uint16_t)what >> DWELL_SLOT_TAG_SHIFT < DWELL_NOTE_TIME;
}

static inline bool same_tag(uint64_t what, uint64_t other)
{
    return ((what ^ other) & DWELL_SLOT_TAG_MASK) == 0;
}

/* The same function, and the same tag. */
static inline bool same_call(uint64_t what, uint64_t other)
{
    return (what ^ other) >> DWELL_SLOT_TAG_SHIFT == 0;
}

static inline uint32_t slot_kind(struct dwell_slot slot)
{
    return slot.what & DWELL_SLOT_KIND_MASK;
}

static inline uint64_t slot_stack(struct dwell_slot slot)
{
    return dwell_slot_stack(slot.when);
}

static inline uint64_t distance(uint64_t one, uint64_t other)
{
    return one > other ? one - other : other - one;
}

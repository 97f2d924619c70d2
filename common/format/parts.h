/* What the files of the encoder share.
 *
 * While a block is open, a frame above block.min_depth holds the number of its origin where its
 * time was. The frames below have theirs in track->origins. Frame 0 lies above every stack. */
#pragma once

#include "common/format/encoder.h"

enum {
    ORIGINS_NARROW = 0x10000 - DWELL_OP_ENTER,
    /* Stack pointers that differ by less are on one stack: no fiber could have a smaller one. */
    NEAR_BYTES = 2048,
    /* With no other evidence, this far from a fiber's frame is another stack. */
    FIBER_STACK_BYTES = 48 << 10,
    /* The entry's function has started a fiber, so the loop in slots.c must not take it. */
    INDEX_STARTS_STACK = DWELL_ORIGINS_MAX,
};

static_assert(DWELL_ORIGINS_MAX - 1 == DWELL_SLOT_TIME_MASK, "an origin takes the place of a time");

/* origins.c */

struct index_entry {
    uint64_t key; /* 0 if free */
    uint64_t origin;
};

static inline uint64_t origin_key(uint64_t address, uint64_t caller, uint64_t hook, uint32_t epoch)
{
    return address + (epoch + UINT64_C(1)) * UINT64_C(0xd6e8feb86659fd93) +
           caller * UINT64_C(0xa0761d6478bd642f) + hook * UINT64_C(0xe7037ed1a0b428db);
}

/* The entry that has `key`, or the free one where it belongs. */
static inline struct index_entry *index_find(struct index_entry *entries, size_t mask, uint64_t key)
{
    /* In bytes, which spares the loop in slots.c a shift. */
    size_t byte_mask = mask * sizeof *entries;
    size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> 36 & byte_mask;
    struct index_entry *entry = (void *)((char *)entries + at);

    while (__builtin_expect(entry->key != key, 0) && entry->key != 0)
        entry = entry == entries + mask ? entries : entry + 1;
    return entry;
}

static inline size_t index_mask(const struct dwell_encoder *encoder)
{
    return encoder->index.bytes / sizeof(struct index_entry) - 1;
}

void origins_clear(struct dwell_encoder *encoder);
uint32_t origins_add(struct dwell_encoder *encoder, const struct dwell_origin *origin);
void origins_mark_stack_start(struct dwell_encoder *encoder, const struct dwell_origin *origin);

/* steps.c */

/* Makes room for `count` steps. */
bool steps_reserve(struct dwell_encoder *encoder, size_t count);
/* The gap that the next step will take. */
struct dwell_gap *steps_open_gap(struct dwell_encoder *encoder);
/* Adds a step that takes the open gap, if there is one. */
void steps_add(struct dwell_encoder *encoder, uint32_t op);
/* Lets the open gap pass, if there is one, with nothing after it. */
void steps_close_gap(struct dwell_encoder *encoder);
/* Adds a step in no time, ahead of the open gap. */
void steps_add_before_gap(struct dwell_encoder *encoder, uint32_t op);
void steps_add_argument(struct dwell_encoder *encoder, uint64_t value);
void put_varint(struct dwell_encoder *encoder, struct dwell_buffer *buffer, uint64_t value);

/* waits.c */

/* `cause` is an enum dwell_wait_cause. */
void waits_place(struct dwell_encoder *encoder, uint64_t ticks, uint64_t cause);

/* track.c */

static inline struct dwell_slot *track_frames(const struct dwell_track *track)
{
    return track->frames.data;
}

static inline struct dwell_slot top_frame(const struct dwell_track *track)
{
    return track_frames(track)[track->depth];
}

/* Makes room for `count` more frames. */
bool track_reserve(struct dwell_track *track, size_t count);
struct dwell_origin frame_origin(const struct dwell_encoder *encoder, uint32_t depth);
void track_set_depth(struct dwell_encoder *encoder, uint32_t depth);

/* contexts.c */

/* Forgets the stacks that were suspended longest ago, if there are too many. */
void contexts_trim(struct dwell_contexts *contexts);

/* switches.c. `ahead` is what follows the event in its chunk. */

struct slots {
    const struct dwell_slot *next, *end;
};

/* Looking for a first switch costs a pass over the chunk. After a thread's first block, only a step
 * of FIBER_STACK_BYTES is worth that. */
static inline bool switches_are_unlikely(const struct dwell_track *track)
{
    return !track->stacks.are_many && track->block_number > 1;
}

/* Returns whether the entry starts a fiber where nothing but its function would show that. */
bool switches_before_entry(struct dwell_encoder *encoder, struct dwell_slot entry,
                           struct slots ahead);
void switches_before_exit(struct dwell_encoder *encoder, struct dwell_slot exit,
                          struct slots ahead);
/* Before a note of a jump or a catch. */
void switches_before_jump(struct dwell_encoder *encoder, struct dwell_slot note,
                          struct slots ahead);
void switches_suspend(struct dwell_encoder *encoder, uint64_t stack);
void switches_resume(struct dwell_encoder *encoder, uint64_t stack, bool has_moved,
                     struct slots ahead);
/* Whether the block deserves DWELL_BLOCK_UNSEEN_SWITCHES. */
bool switches_leave_doubt(const struct dwell_encoder *encoder);

/* coroutines.c */

void coroutines_begin_body(struct dwell_encoder *encoder, struct dwell_slot note,
                           struct slots ahead);
/* Ends the top frame if it is such a body. */
void coroutines_end_body(struct dwell_encoder *encoder);

/* repair.c */

void repair_enter(struct dwell_encoder *encoder, struct dwell_slot slot, struct slots ahead,
                  bool starts_stack);
/* The depth of the frame that `slot` leaves, or 0. */
uint32_t repair_find_exited(const struct dwell_track *track, struct dwell_slot slot);
void repair_exit(struct dwell_encoder *encoder, struct dwell_slot slot);
void repair_jump(struct dwell_encoder *encoder, uint64_t stack, struct slots ahead);
void repair_catch(struct dwell_encoder *encoder, uint64_t stack, struct slots ahead);
/* Ends the frames above `depth`. */
void repair_abandon(struct dwell_encoder *encoder, uint32_t depth);
/* Opens a frame that was suspended under `context`. */
void repair_reopen_saved(struct dwell_encoder *encoder, uint64_t context, struct dwell_slot frame,
                         const struct dwell_origin *origin);
/* Opens a frame that is not a new call. */
void repair_reopen(struct dwell_encoder *encoder, struct dwell_slot frame, bool is_unwound);
void repair_add_unwound(struct dwell_encoder *encoder, uint64_t address);

/* A region has no frame of its own, so it borrows its function's and ends with it at the latest. */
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

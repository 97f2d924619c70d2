/* What the files of the encoder share.
 *
 * While a block is open, a frame above block.kept_depth holds the number of its origin where its
 * time was. The frames below have theirs in track->origins. Frame 0 lies above every stack. */
#pragma once

#include "dwell/encoder.h"

enum { ORIGINS_NARROW = 0x10000 - DWELL_OP_ENTER };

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
    size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> 40 & mask;

    while (__builtin_expect(entries[at].key != key, 0) && entries[at].key != 0)
        at = (at + 1) & mask;
    return &entries[at];
}

static inline size_t index_mask(const struct dwell_encoder *encoder)
{
    return encoder->index.bytes / sizeof(struct index_entry) - 1;
}

void origins_clear(struct dwell_encoder *encoder);
uint32_t origins_add(struct dwell_encoder *encoder, const struct dwell_origin *origin);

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
void steps_place_wait(struct dwell_encoder *encoder, uint64_t ticks);
void put_varint(struct dwell_encoder *encoder, struct dwell_buffer *buffer, uint64_t value);

/* track.c */

static inline struct dwell_slot *track_frames(const struct dwell_track *track)
{
    return track->frames.data;
}

/* Makes room for `count` more frames. */
bool track_reserve(struct dwell_track *track, size_t count);
struct dwell_origin frame_origin(const struct dwell_encoder *encoder, uint32_t depth);

/* contexts.c: the stacks of suspended coroutines. */

struct saved_frame {
    struct dwell_slot frame;
    struct dwell_origin origin;
};

/* Saves the thread's stack under `context`, replacing what was there. */
void contexts_save(struct dwell_encoder *encoder, uint64_t context);
/* Passes the saved frames to `reopen`, outermost first, and forgets them. */
void contexts_restore(struct dwell_encoder *encoder, uint64_t context,
                      void (*reopen)(struct dwell_encoder *encoder, uint64_t context,
                                     const struct saved_frame *saved));

/* repair.c. `ahead` is what follows the event in its chunk. */

struct slots {
    const struct dwell_slot *next, *end;
};

void repair_enter(struct dwell_encoder *encoder, struct dwell_slot slot, struct slots ahead);
void repair_exit(struct dwell_encoder *encoder, struct dwell_slot slot);
void repair_jump(struct dwell_encoder *encoder, uint64_t stack, struct slots ahead);
void repair_catch(struct dwell_encoder *encoder, uint64_t stack, struct slots ahead);
void repair_suspend(struct dwell_encoder *encoder, uint64_t context);
void repair_resume(struct dwell_encoder *encoder, uint64_t context);
void repair_leave(struct dwell_encoder *encoder);
/* Opens a frame that is not a new call. */
void repair_reopen(struct dwell_encoder *encoder, struct dwell_slot frame, bool is_host);
void repair_host(struct dwell_encoder *encoder, uint64_t address);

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

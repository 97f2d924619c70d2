/* Turns a thread's ring slots into a block. The drain runs the encoder, and so does a reader that
 * finds the ring of a dead or running process. decoder.h is the other direction.
 *
 * Unbalanced entries and exits are repaired here and nowhere else, so a block's ops always nest.
 * Slots may hold anything, since a reader can find a damaged ring.
 *
 * The code is in encode/. To follow it, start at chunk.c, which takes each slot through switches.c
 * (which stack is it on?) and repair.c (which frames does it end?) to steps.c. */
#pragma once

#include "common/base/buffer.h"
#include "common/format/ring.h"

/* A track is the encoder's state for one thread, which lasts from block to block. Zeroed, it is
 * that of a new thread. */
struct dwell_track {
    uint64_t now; /* In ticks; 0 before the first event. */
    uint32_t epoch;
    uint32_t depth;
    uint32_t unwound_depth;   /* How many of the outermost frames were found by unwinding. */
    uint32_t inherited_depth; /* How many frames were open before the first block, and still are. */
    uint32_t block_number;
    uint64_t steps_since_checkpoint;
    struct dwell_altstack {
        uint64_t start, bytes;
    } altstack;
    bool began_midway; /* Frames were open before the first event, so their exits are no strays. */
    /* The open frames: see encode/track.h. */
    struct dwell_buffer frames, origins;
    /* How far the batches of each counter have come, by its serial: see encode/batches.c. */
    struct dwell_buffer counts;
    /* What is known of the thread's stacks: see encode/switches.h. */
    struct dwell_stacks {
        bool are_many;
        bool are_copied;    /* Several stacks use the same addresses in turn. */
        bool are_noted;     /* Notes tell of switches between them. */
        uint64_t home;      /* The stack pointer of the thread's first call. */
        uint64_t outermost; /* The stack pointer of its latest outermost call. */
        uint64_t root_what; /* The `what` of the first call on the newest stack. */
    } stacks;
    /* See encode/contexts.h. */
    struct dwell_contexts {
        struct dwell_buffer nodes, frames;
        uint32_t root, free_node, free_frame, frame_count;
        uint64_t saves, trimmed, unlisted_steps;
    } suspended;
};

/* The top 16 bytes are never a handler's. If the signal stack is a local array, they may be where
 * the events of its function are. */
static inline bool dwell_altstack_holds(const struct dwell_altstack *altstack, uint64_t stack)
{
    return stack >= altstack->start && stack - altstack->start + 16 < altstack->bytes;
}

static inline bool dwell_is_on_altstack(const struct dwell_track *track, uint64_t stack)
{
    return dwell_altstack_holds(&track->altstack, stack);
}

/* Orders stack pointers so that a caller is higher than its callee. A signal stack counts as lower
 * than the thread's own stack, wherever it lies. */
static inline uint64_t dwell_stack_height(const struct dwell_track *track, uint64_t stack)
{
    return dwell_is_on_altstack(track, stack) ? stack : stack | 1ULL << 60;
}

/* Empties the track for another thread, which reuses its memory. */
void dwell_track_reset(struct dwell_track *track);
void dwell_track_release(struct dwell_track *track);
/* Opens a frame between blocks. A reader uses it to restore the stack that the last block left. */
bool dwell_track_push(struct dwell_track *track, const struct dwell_origin *origin, uint16_t tag,
                      uint64_t stack);
/* Suspends all open frames between blocks. `noted_stack` is the stack pointer in the note of the
 * switch, or 0. */
void dwell_track_suspend(struct dwell_track *track, uint64_t noted_stack);

/* The table of a thread with many stacks ends with these flags and the tag of its fibers' first
 * calls. With DWELL_STACKS_LISTED, each suspended stack follows: its depth, its noted stack pointer
 * and its frames. */
enum { DWELL_STACKS_LISTED = 1 << 0, DWELL_STACKS_COPIED = 1 << 1 };

struct dwell_gap {
    uint64_t ticks;
    uint64_t parts[DWELL_GAP_PARTS];
};

/* The program's part of a gap, running or waiting. */
static inline uint64_t dwell_gap_program_ticks(const struct dwell_gap *gap)
{
    uint64_t other = gap->parts[DWELL_GAP_TRACER] + gap->parts[DWELL_GAP_TRACER_WAIT] +
                     gap->parts[DWELL_GAP_TRACER_RUNNABLE] + gap->parts[DWELL_GAP_PAUSED];

    return gap->ticks > other ? gap->ticks - other : 0;
}

/* Zeroed, it is ready. It works on one block at a time, of any thread. */
struct dwell_encoder {
    struct dwell_block block;
    struct dwell_buffer streams[DWELL_STREAM_COUNT];
    /* struct dwell_origin and struct dwell_gap. Finishing the block packs these into their streams.
     * Until then, the ticks stream has a whole byte for each step. */
    struct dwell_buffer origins, gaps;
    /* Pointers to the slots that were found empty: a signal came between a hook's claim and its
     * store. */
    struct dwell_buffer holes;
    bool failed; /* Memory ran out, or the stack grew past DWELL_DEPTH_MAX. */

    /* Private. */
    struct dwell_track *track;
    struct dwell_buffer index, start_stack, scratch;
    uint64_t counter, scale, fraction;
    size_t unread_gap;   /* The first gap after the last reading of the CPU clock. */
    uint64_t read_ticks; /* How much of that gap the reading showed to be CPU time. */
    bool gap_is_open;    /* The last gap has no step yet. */
    bool event_is_untimed;
    bool has_looked_for_switch; /* In this chunk. */
    struct {
        uint64_t count, long_count, long_ticks;
    } unseen_switches;
    uint32_t text_bytes;
    char text[DWELL_TEXT_BYTES_MAX + 1];
};

/* `flags` are enum dwell_block_flag. A checkpoint is also made whenever it is cheap. */
void dwell_encoder_begin(struct dwell_encoder *encoder, struct dwell_track *track, uint32_t flags);
/* Takes the first `slot_count` slots of the thread's next chunk. */
void dwell_encoder_add(struct dwell_encoder *encoder, const struct dwell_chunk_header *header,
                       const struct dwell_slot *slots, uint32_t slot_count);
/* Adds the time for which the drain has seen the thread blocked since its last event, if any. */
void dwell_encoder_add_blocked_time(struct dwell_encoder *encoder,
                                    const struct dwell_chunk_header *header);
/* Completes `block` and `streams`, uncompressed. Returns false if the encoder has failed. */
bool dwell_encoder_finish(struct dwell_encoder *encoder);
void dwell_encoder_release(struct dwell_encoder *encoder);

/* The step from ring slots to a block. The drain takes it, and so does a reader that finds the ring
 * of a dead or running process.
 *
 * Unbalanced entries and exits are repaired here and nowhere else: a block's ops always nest. Slots
 * may hold anything, since a reader can find a damaged ring. */
#pragma once

#include "common/base/buffer.h"
#include "common/format/ring.h"

/* What is remembered of a thread from one block to the next. Zeroed, it is a new thread. */
struct dwell_track {
    uint64_t now; /* In ticks; 0 before the first event. */
    uint32_t epoch;
    uint32_t depth;
    uint32_t unwound_depth;   /* How many of the outermost frames were found by unwinding. */
    uint32_t inherited_depth; /* How many were open before its first block, and still are. */
    uint32_t block_number;
    uint64_t steps_since_checkpoint;
    uint64_t altstack_start, altstack_bytes;
    bool began_midway; /* Frames were open before its first event, so their exits are no strays. */
    /* Both are indexed by depth, from 1. A frame is the slot of its entry, without the time. */
    struct dwell_buffer frames, origins;
    /* What is known of the thread's stacks. */
    struct dwell_stacks {
        bool are_many;
        bool are_copied;    /* Several use the same addresses in turn. */
        bool are_noted;     /* Notes tell of switches between them. */
        uint64_t home;      /* The stack pointer of the thread's first call. */
        uint64_t outermost; /* That of its latest outermost call. */
        uint64_t root_what; /* The first call on the newest stack. */
    } stacks;
    struct dwell_contexts {
        struct dwell_buffer nodes, frames;
        uint32_t root, free_node, free_frame, frame_count;
        uint64_t saves, trimmed, unlisted_steps;
    } suspended;
};

static inline bool dwell_is_on_altstack(const struct dwell_track *track, uint64_t stack)
{
    return stack - track->altstack_start < track->altstack_bytes;
}

/* A signal stack is deeper than the thread's own, wherever it lies. */
static inline uint64_t dwell_stack_height(const struct dwell_track *track, uint64_t stack)
{
    return dwell_is_on_altstack(track, stack) ? stack : stack | 1ULL << 60;
}

/* Forgets the thread, and keeps its memory for another. */
void dwell_track_reset(struct dwell_track *track);
void dwell_track_release(struct dwell_track *track);
/* Opens a frame between blocks, to take up a thread where its last block left it. */
bool dwell_track_push(struct dwell_track *track, const struct dwell_origin *origin, uint16_t tag,
                      uint64_t stack);
/* Likewise suspends all open frames. `noted_stack` is that of the note of the switch, or 0. */
void dwell_track_suspend(struct dwell_track *track, uint64_t noted_stack);

/* The table of a thread with many stacks ends with these flags and the tag of its fibers' first
 * calls. If listed, each suspended stack follows: its depth, its noted stack pointer, its frames.
 */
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
    /* Until the block is finished, the ticks stream has a byte for each step, and these are the
     * table and the gaps. */
    struct dwell_buffer origins, gaps;
    /* Pointers to the slots that were found empty: a signal came between a hook's claim and its
     * store. */
    struct dwell_buffer holes;
    bool failed; /* Memory ran out, or the stack grew past DWELL_DEPTH_MAX. */

    /* Private. */
    struct dwell_track *track;
    struct dwell_buffer index, start_stack, scratch;
    uint64_t counter, scale, fraction;
    size_t unread_gap;   /* The first that came after the last reading of the CPU clock. */
    uint64_t read_ticks; /* Of that gap, what the last reading showed to be CPU time. */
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
/* Lets time pass until the drain last saw the thread, if that was after its last event. */
void dwell_encoder_add_blocked_time(struct dwell_encoder *encoder,
                                    const struct dwell_chunk_header *header);
/* Completes `block` and `streams`, uncompressed. Returns false if the encoder has failed. */
bool dwell_encoder_finish(struct dwell_encoder *encoder);
void dwell_encoder_release(struct dwell_encoder *encoder);

/* Copies the ring chunks of a dead or running process, from its trace or from shared memory. */
#pragma once

#include "common/format/ring.h"

#include <glib.h>

/* A chunk without its empty slots. There can be many idle threads, with nearly empty chunks. */
struct chunk_copy {
    struct dwell_chunk_header header;
    uint32_t slot_count;
    struct dwell_slot slots[];
};

typedef struct ring_copy {
    GPtrArray *chunks; /* struct chunk_copy, by thread and number. Counters come last. */
    uint32_t places;   /* enum dwell_ring_place: those that were found whole. */
    enum dwell_loss loss;
} RingCopy;

/* `process_file` leads to the rings in shared memory, and `in_trace` is the rings file in the
 * trace. Either may be NULL to skip that place. */
struct ring_copy ring_copy_take(const char *process_file, const char *in_trace);
/* Adds the copy that the drain last saved in the trace, for when the rings themselves are gone. */
void ring_copy_add_recent(struct ring_copy *copy, const char *recent_file);
/* The counters in use, as struct dwell_counter, by thread. For a running process, call it after
 * everything else is read: a note that has been seen is then below its counter's `claimed`. */
GArray *ring_copy_counters(const char *process_file, const char *in_trace);
void ring_copy_clear(struct ring_copy *copy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RingCopy, ring_copy_clear)

/* Moves the rings that a dead process left in shared memory into its trace, if that is writable. If
 * the trace is a copy and the original still exists, they stay in shared memory for the
 * original. */
void ring_copy_rescue(const char *process_file);
/* The same for a process that may be alive, unless another command is already moving its rings.
 * When a job is killed, all ranks on a host find the same rings at once. */
void ring_copy_rescue_unless_taken(const char *process_file);
/* The path of one of a run's files in shared memory. */
char *shared_run_path(uint64_t run, const char *suffix);

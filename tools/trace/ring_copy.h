/* Copies the chunks of a dead or running process, from wherever its rings are. */
#pragma once

#include "common/format/ring.h"

#include <glib.h>

/* Without the empty slots: idle threads are many, and their chunks nearly empty. */
struct chunk_copy {
    struct dwell_chunk_header header;
    uint32_t slot_count;
    struct dwell_slot slots[];
};

typedef struct ring_copy {
    GPtrArray *chunks; /* struct chunk_copy, by thread and number */
    uint32_t places;   /* enum dwell_ring_place: those that were found whole. */
    enum dwell_loss loss;
} RingCopy;

/* `in_trace` is the process's rings file in the trace. Either may be NULL, not to look there. */
struct ring_copy ring_copy_take(const char *process_file, const char *in_trace);
/* Adds what the drain last copied into the trace, for want of the rings themselves. */
void ring_copy_add_recent(struct ring_copy *copy, const char *recent_file);
void ring_copy_clear(struct ring_copy *copy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RingCopy, ring_copy_clear)

/* Whether the process has rings in this host's shared memory. */
bool ring_copy_is_shared(const char *process_file);
/* Puts the rings that a dead process left in shared memory into its trace, if that can be written.
 * They stay in shared memory too while the trace is a copy whose original may still want them. */
void ring_copy_rescue(const char *process_file);
/* The path of one of a run's files in shared memory. */
char *shared_run_path(uint64_t run, const char *suffix);

/* Makes up the events of a thread, and writes them as a trace through the real encoder. */
#pragma once

#include "common/format/encoder.h"

#include <glib.h>

struct synthetic {
    GByteArray *file;
    GArray *slots; /* Since the last block. */
    struct dwell_track track;
    struct dwell_encoder encoder;
    struct dwell_chunk_header chunk;
    uint64_t now_ns;
    uint32_t flags; /* enum dwell_block_flag */
};

/* One hook is said to cost `cost_ps`. */
struct synthetic *synthetic_create(uint32_t cost_ps);
/* For a trace of several runs, numbered from 1. Each begins a second after the one before it. */
struct synthetic *synthetic_create_run(uint32_t cost_ps, uint32_t run);
void synthetic_destroy(struct synthetic *thread);

/* Times must be multiples of DWELL_TICK_NS. */
void synthetic_pass(struct synthetic *thread, uint64_t ns, uint64_t wait_ns);
void synthetic_event(struct synthetic *thread, uint64_t what, uintptr_t stack);
void synthetic_note(struct synthetic *thread, enum dwell_note note, uint64_t value, uint64_t when);
void synthetic_batch(struct synthetic *thread, uint64_t function, struct dwell_batch batch);
void synthetic_record(struct synthetic *thread, enum dwell_record_type type, const void *head,
                      size_t bytes);
void synthetic_end_block(struct synthetic *thread);
/* Ends the block, and goes on as another thread of the process. */
void synthetic_next_thread(struct synthetic *thread);
/* Completes `file`, as of a process that exited. */
void synthetic_finish(struct synthetic *thread);

/* A trace directory that holds these files. `rings` may be NULL. */
void synthetic_write(const char *directory, const GByteArray *process, const GByteArray *rings);
/* Adds the process of a further run to such a directory. */
void synthetic_append(const char *directory, const GByteArray *process, uint32_t run);
void synthetic_remove(const char *directory);

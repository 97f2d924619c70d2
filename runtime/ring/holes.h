/* Slots that the drain found empty, because a signal came between a hook's claim and its store.
 *
 * The hook may yet fill its slot, so the chunk stays out of use. Or a handler may have jumped out
 * of it for good. Handlers nest down the stack, so a hook is known to be gone once a later hole's
 * handler has run at the same height as its own. Those chunks are freed, but for the latest few,
 * which serve programs that switch stacks in a handler. */
#pragma once

#include "common/format/encoder.h"
#include "os/os.h"

/* Of one ring. Zeroed, there are none. */
struct holes {
    struct os_lock lock;
    struct dwell_buffer list; /* Oldest first. */
};

/* For the drain, with each chunk in turn once it is saved: frees it, or keeps it for its holes.
 * `encoder` has just made its block. */
void holes_release_chunk(struct holes *holes, uint32_t chunk, const struct dwell_encoder *encoder);
/* Whether the drain passed this slot while it was empty. Its hook has now filled it. */
bool holes_reclaim(struct holes *holes, const struct dwell_slot *slot);
/* The thread is gone. */
void holes_free_chunks(struct holes *holes);
/* The pool is going away, and the chunks with it. */
void holes_forget_chunks(struct holes *holes);

/* A hole is a slot that the drain found empty, because a signal handler interrupted a hook between
 * claiming the slot and filling it.
 *
 * The hook fills the slot when the handler returns, so the chunk cannot be reused until then. But
 * the handler may have left by longjmp, and then the hook never runs again. Nested handlers lie
 * ever deeper on the stack, so a hole counts as abandoned once the handler of a later hole has run
 * no deeper than its own. The chunks of abandoned holes are freed, except for the latest few: in a
 * program that switches stacks inside a handler, those hooks may still run. */
#pragma once

#include "common/format/encoder.h"
#include "os/os.h"

/* The holes of one ring. A zeroed struct has none. */
struct holes {
    struct os_lock lock;
    struct dwell_buffer list; /* Oldest first. */
};

/* The drain calls this for each saved chunk, in order. It frees the chunk unless the chunk has
 * holes. `encoder` must have just encoded the chunk. */
void holes_release_chunk(struct holes *holes, uint32_t chunk, const struct dwell_encoder *encoder);
/* A hook has filled `slot` late. Returns whether the slot was a hole, so that its event is lost
 * unless it is recorded again. */
bool holes_reclaim(struct holes *holes, const struct dwell_slot *slot);
/* Frees the chunks of all holes, once the ring's thread is gone. */
void holes_free_chunks(struct holes *holes);
/* Call this before pool_retire(). The holes stay listed for holes_reclaim(), but their chunks are
 * never given back. */
void holes_detach_chunks(struct holes *holes);

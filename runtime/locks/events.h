/* Puts the events of locks in the calling thread's ring, by the hooks' fast path. */
#pragma once

#include "common/format/locks.h"

/* `when_ns` is on CLOCK_MONOTONIC. It may be past, so that an event need not be put while the lock
 * is held. */
void events_put(enum dwell_lock_op op, const void *object, struct dwell_lock_site site,
                uint64_t when_ns);

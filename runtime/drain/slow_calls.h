/* Finds the calls that break a rule of --snapshot-if, in the steps that the encoder has made. So
 * the hooks do nothing for it, and a call that is left by a jump or an exception counts too. */
#pragma once

#include "common/format/snapshot.h"
#include "filter/snapshot_rules.h"
#include "thread/thread.h"

/* The slow calls that have no snapshot yet. `rule` is NULL if there are none. */
struct slow_calls {
    struct dwell_slow_call longest;
    const struct snapshot_rule *rule; /* That of the longest. */
    uint64_t first_start_ns, first_end_ns, last_end_ns;
};

/* Whether there are rules, and snapshots are left to take. */
bool slow_calls_are_wanted(void);
void slow_calls_stop(void);
struct slow_calls slow_calls_peek(void);
struct slow_calls slow_calls_take(void);

/* With the thread's encoding claimed: */

/* Goes through the thread's next block, before the encoder finishes it. */
void slow_calls_scan_block(struct thread *thread, const struct dwell_encoder *encoder,
                           struct dwell_buffer *scratch);
/* For the main drain thread, if all the thread's sealed chunks are saved: goes through the first
 * `slots` of its open chunk, which may be NULL, as of `now_ns`. Returns false if the chunk must be
 * saved to tell whether a call of an earlier block has ended. */
bool slow_calls_scan_open_chunk(struct thread *thread, const struct dwell_chunk *chunk,
                                uint32_t slots, uint64_t now_ns);

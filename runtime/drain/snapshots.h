/* The drain's part in snapshots. All of this is for the main drain thread.
 *
 * Under --snapshot-if, a slow call goes through these stages:
 *
 *   1. While it is open, the store holds on to the blocks since its start.
 *   2. Its end is found in a block, or by a look into the thread's open chunk.
 *   3. It waits for the calls that overlap it, so that one slow moment makes one snapshot.
 *   4. A thread of its own saves the snapshot, so that the drain can go on saving rings. Only then
 *      are the blocks let go. */
#pragma once

#include "drain/block_writer.h"

/* Puts each thread's counted calls and its time until now where a snapshot finds them. */
void snapshots_update_rings(struct block_writer *writer);

/* Does the above stages, as far as they are due. */
void snapshots_serve(struct block_writer *writer, uint64_t now_ns);
/* Stays true until snapshots_serve() has seen that thread end. */
bool snapshots_may_have_thread(void);
void snapshots_await_thread(void);
/* Once every ring is saved: saves the snapshot that is still owed, if any. */
void snapshots_finish(void);

/* Shows batches of counted calls to the visitor, and pairs each with its spot check.
 *
 * A spot check is used only if it ends in the block of its batch, so that the result is the same
 * however the blocks are split among cores. */
#pragma once

#include "common/base/cursor.h"
#include "trace/walk_origin.h"

/* Takes the bytes of a DWELL_EXTENSION_BATCH. */
void walk_take_batch(struct walk *walk, struct cursor in);
/* Applies the query's filters to a batch, and tells the visitor. Returns false if the batch is
 * hidden, or outside `under`. */
bool walk_show_batch(struct walk *walk, struct batch batch);
/* Called before each entry on the slow path. Returns CALL_SPOT_CHECK if it is one, and otherwise 0.
 */
uint32_t walk_begin_spot_check(struct walk *walk, const struct walk_origin *origin);
/* Called after the visitor has left a CALL_SPOT_CHECK. `how` are the flags that it was left with.
 */
void walk_end_spot_check(struct walk *walk, struct call *call, uint32_t how);
/* Makes ordinary calls of the spot checks that are open, at the end of a block. */
void walk_forget_spot_checks(struct walk *walk);

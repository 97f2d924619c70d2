/* Under --keep-last, each function's calls in all the blocks that have been written. Each segment
 * begins with a copy, so the oldest that is left tells of the deleted ones. store.c calls these
 * functions with its lock held. */
#pragma once

#include "common/base/buffer.h"
#include "common/format/format.h"

/* Adds a block's calls, which are by origin. Returns false if there is no memory. */
bool saved_calls_add(const struct dwell_origin *origins, const uint64_t *calls, uint32_t count);
/* Appends the body of a DWELL_RECORD_EARLIER_CALLS. Returns false if there is no memory. */
bool saved_calls_pack(struct dwell_buffer *record);
bool saved_calls_exist(void);

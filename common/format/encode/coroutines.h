/* Gives a frame to the body of a C++20 coroutine that has no hooks. The runtime recognises the
 * calls that such a body makes, and puts a note before each: see runtime/modules/coroutines.h.
 *
 * A body's frame is marked by the kind DWELL_SLOT_NOTE. Its stack pointer is made up, just above
 * that of its calls, and is exact only if one of those calls was inlined. */
#pragma once

#include "common/format/encode/slot.h"
#include "common/format/encoder.h"

/* Opens a frame for the body that `note` names, unless it is open already. */
void coroutines_begin_body(struct dwell_encoder *encoder, struct dwell_slot note,
                           struct slots ahead);
/* Ends the top frame if it is such a body. */
void coroutines_end_body(struct dwell_encoder *encoder);

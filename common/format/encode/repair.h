/* Makes the entries and exits on one stack nest, when they do not pair up.
 *
 * The runtime notes the jumps and catches that it can see. Any other way of leaving a frame shows
 * later: as an exit from a frame further out, or as an entry that is no deeper than the open
 * frames. Stack pointers alone prove little, because compilers move them within a function and
 * inlined calls share them. So the events that follow decide about a doubtful frame.
 *
 * The owner of a frame is the function that it is inlined in, or else the frame's own function. */
#pragma once

#include "common/format/encode/slot.h"
#include "common/format/encoder.h"

/* `starts_stack` is the result of switches_before_entry(). */
void repair_enter(struct dwell_encoder *encoder, struct dwell_slot slot, struct slots ahead,
                  bool starts_stack);
/* The depth of the frame that `slot` leaves, or 0. */
uint32_t repair_find_exited(const struct dwell_track *track, struct dwell_slot slot);
void repair_exit(struct dwell_encoder *encoder, struct dwell_slot slot);
/* `stack` is the stack pointer at which the program goes on, or 0 if that is unknown. */
void repair_jump(struct dwell_encoder *encoder, uint64_t stack, struct slots ahead);
void repair_catch(struct dwell_encoder *encoder, uint64_t stack, struct slots ahead);
/* Ends the frames deeper than `depth`, which will have no exit. */
void repair_abandon(struct dwell_encoder *encoder, uint32_t depth);
/* Opens a frame that was suspended under `context`. */
void repair_reopen_saved(struct dwell_encoder *encoder, uint64_t context, struct dwell_slot frame,
                         const struct dwell_origin *origin);
/* Opens a frame that is not a new call. */
void repair_reopen(struct dwell_encoder *encoder, struct dwell_slot frame, bool is_unwound);
/* Opens a frame for an uninstrumented caller that --unwind found. */
void repair_add_unwound(struct dwell_encoder *encoder, uint64_t address);

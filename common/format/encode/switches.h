/* Follows a thread that switches between stacks, as fibers do. Before each event it suspends and
 * resumes frames until the event is on the current stack, so that repair.c sees a single stack.
 *
 * The flags in track->stacks are set here as evidence comes in, and are never cleared:
 *
 *   are_many    A note tells of a switch, the stack pointer takes a step that no frame explains,
 *               or a frame returns that a single stack would have lost. Until then, frames that
 *               the thread seems to have left count as abandoned.
 *   are_noted   A DWELL_NOTE_SUSPEND was seen, so a long step down no longer suggests a switch.
 *   are_copied  Two live stacks overlap, so a stack pointer no longer identifies a stack.
 *
 * A note gives the exact time of a switch. Without one, the time between the last event on one
 * stack and the first on the next is charged to the stack that was left. */
#pragma once

#include "common/format/encode/slot.h"
#include "common/format/encoder.h"

/* Looking for a thread's first switch costs a pass over the chunk. After the thread's first block,
 * only a step of FIBER_STACK_BYTES or more is worth that. */
static inline bool switches_are_unlikely(const struct dwell_track *track)
{
    return !track->stacks.are_many && track->block_number > 1;
}

/* Returns true if the entry may start a fiber on a copied stack. The stack pointer does not show
 * that, so later calls of the function must come here too: see INDEX_STARTS_STACK. */
bool switches_before_entry(struct dwell_encoder *encoder, struct dwell_slot entry,
                           struct slots ahead);
void switches_before_exit(struct dwell_encoder *encoder, struct dwell_slot exit,
                          struct slots ahead);
/* Before a note of a jump or a catch. */
void switches_before_jump(struct dwell_encoder *encoder, struct dwell_slot note,
                          struct slots ahead);
/* For DWELL_NOTE_SUSPEND and DWELL_NOTE_RESUME. */
void switches_suspend(struct dwell_encoder *encoder, uint64_t stack);
void switches_resume(struct dwell_encoder *encoder, uint64_t stack, bool has_moved,
                     struct slots ahead);
/* Whether the block needs DWELL_BLOCK_UNSEEN_SWITCHES. */
bool switches_are_mostly_unseen(const struct dwell_encoder *encoder);

/* The stacks that a thread has switched away from, called contexts, ordered by stack pointer.
 *
 * Their addresses may overlap, since some libraries copy stacks away and back. Stacks that have the
 * same frames at the same addresses cannot be told apart, so they share a context that counts
 * them. */
#pragma once

#include "common/format/encode/slot.h"
#include "common/format/encoder.h"

/* What is needed to judge whether an event belongs to a stack. */
struct stack_ends {
    struct dwell_slot top, root; /* The innermost frame, and the outermost with a stack pointer. */
    uint64_t top_function;       /* The address of the function that owns `top`. */
};

struct saved_frame {
    struct dwell_slot frame;
    struct dwell_origin origin;
    uint32_t inner; /* The number of the next frame, or 0. */
};

struct context {
    uint64_t stack;       /* The stack pointer at the switch, or else that of the top frame. */
    uint64_t shape;       /* A hash of the frames. */
    uint64_t serial;      /* Higher in a context that was saved later. */
    uint64_t last_return; /* The `what` of the call that ended just before the switch, or 0. */
    struct stack_ends ends;
    uint32_t outermost, depth;
    uint32_t copies;
    uint32_t children[2];
    bool is_noted;  /* A note marked the switch away, so a note will mark the switch back. */
    bool was_ended; /* Its calls were recorded as abandoned. */
};

/* Contexts and frames are numbered from 1, and 0 stands for none. contexts_save() invalidates these
 * pointers. */
static inline struct context *context_at(const struct dwell_contexts *contexts, uint32_t number)
{
    return (struct context *)contexts->nodes.data + number - 1;
}

static inline struct saved_frame *saved_frame_at(const struct dwell_contexts *contexts,
                                                 uint32_t number)
{
    return (struct saved_frame *)contexts->frames.data + number - 1;
}

/* Saves the thread's frames from depth `first` on. The caller fills in `stack`, `ends` and the
 * flags. */
void contexts_save(struct dwell_encoder *encoder, uint32_t first, struct context context);
/* Drops one of the stacks that share the context, and frees the context with the last. */
void contexts_forget(struct dwell_contexts *contexts, uint32_t number);
/* Forgets the stacks that were suspended longest ago, if there are too many. */
void contexts_trim(struct dwell_contexts *contexts);
/* The first context whose stack pointer is at least `stack`. */
uint32_t contexts_at_or_above(const struct dwell_contexts *contexts, uint64_t stack);
/* The context before `number`, or the last context if `number` is 0. */
uint32_t contexts_before(const struct dwell_contexts *contexts, uint32_t number);

#include "common/format/encode/locate.h"

#include "common/base/compare.h"
#include "common/format/encode/lookahead.h"
#include "common/format/encode/track.h"

enum {
    THREAD_STACK_BYTES = 7 << 20,
    FUNCTION_BYTES_USUAL = 1024,
    CANDIDATES_MAX = 64,
    COMPARED_FRAMES_MAX = 8,
};

struct stack_ends locate_ends(const struct dwell_track *track, uint32_t first, uint32_t last)
{
    const struct dwell_slot *frames = track_frames(track);
    uint32_t owner = last;

    while (first < last && !has_stack_pointer(frames[first]))
        first++;
    while (owner > first && same_tag(frames[owner - 1].what, frames[last].what) &&
           slot_stack(frames[owner - 1]) == slot_stack(frames[last]))
        owner--;
    return (struct stack_ends){frames[last], frames[first], dwell_slot_address(frames[owner].what)};
}

/* Goes through the suspended stacks that may hold `stack`, from the highest down. */
struct candidates {
    uint64_t stack;
    uint32_t number, count;
};

static bool next_candidate(const struct dwell_contexts *contexts, struct candidates *at)
{
    if (at->count == 0)
        at->number = contexts_at_or_above(contexts, at->stack + NEAR_BYTES);
    else if (slot_stack(context_at(contexts, at->number)->ends.root) + NEAR_BYTES < at->stack)
        return false;
    at->number = contexts_before(contexts, at->number);
    return at->number != 0 && at->count++ < CANDIDATES_MAX;
}

static struct place find_in_context(const struct dwell_contexts *contexts, uint32_t context,
                                    struct dwell_slot exit)
{
    struct place place = {0};
    uint64_t caller_stack = 0;

    for (uint32_t number = context_at(contexts, context)->outermost, depth = 1; number; depth++) {
        const struct saved_frame *saved = saved_frame_at(contexts, number);

        number = saved->inner;
        if (is_exit_of(exit, saved->frame, caller_stack))
            place = (struct place){context, depth,
                                   number ? saved_frame_at(contexts, number)->frame.what : 0,
                                   is_exact(exit, saved->frame, caller_stack)};
        caller_stack = slot_stack(saved->frame);
    }
    return place;
}

static struct place top_of(const struct dwell_contexts *contexts, uint32_t context)
{
    return (struct place){context, context_at(contexts, context)->depth, 0, true};
}

/* Counts how many of the next exits from already open frames belong to this context. */
static size_t count_returns(const struct dwell_contexts *contexts, uint32_t number,
                            struct slots slots)
{
    const struct context *context = context_at(contexts, number);
    struct dwell_slot exits[COMPARED_FRAMES_MAX];
    size_t count =
        lookahead_open_frames(slots, context->stack, context->is_noted, exits, COMPARED_FRAMES_MAX);
    size_t found = 0;

    while (found < count && find_in_context(contexts, number, exits[found]).context)
        found++;
    return found;
}

/* Picks the likelier place for the first event of `slots`. It prefers an exact stack pointer, then
 * a frame nearer the top of its stack, then the stack that more of the following exits fit. */
static struct place likelier(const struct dwell_track *track, struct place one, struct place other,
                             struct slots slots)
{
    const struct dwell_contexts *contexts = &track->suspended;
    const struct context *first, *second;
    int order;

    if (!one.context || !other.context)
        return one.context ? one : other;
    first = context_at(contexts, one.context);
    second = context_at(contexts, other.context);
    order = COMPARE(one.is_exact, other.is_exact);
    if (order == 0)
        order = COMPARE(second->depth - other.depth, first->depth - one.depth);
    if (order == 0) {
        size_t ones = count_returns(contexts, one.context, slots);
        size_t others = count_returns(contexts, other.context, slots);

        order = COMPARE(ones, others);
    }
    /* Fibers on a copied stack run in turn, so the older context is next. Otherwise the older
     * context is that of a dead fiber whose stack was reused. */
    if (order == 0)
        order = (first->serial < second->serial) == track->stacks.are_copied ? 1 : -1;
    return order > 0 ? one : other;
}

struct place locate_suspended_frame(const struct dwell_track *track, struct dwell_slot exit,
                                    struct slots slots)
{
    struct place best = {0};

    for (struct candidates at = {.stack = slot_stack(exit)};
         next_candidate(&track->suspended, &at);)
        best = likelier(track, find_in_context(&track->suspended, at.number, exit), best, slots);
    return best;
}

struct place locate_open_frame(const struct dwell_track *track, struct dwell_slot exit)
{
    const struct dwell_slot *frames = track_frames(track);

    for (uint32_t depth = track->depth; depth > 0; depth--) {
        uint64_t caller_stack = slot_stack(frames[depth - 1]);

        if (is_exit_of(exit, frames[depth], caller_stack))
            return (struct place){0, depth, depth < track->depth ? frames[depth + 1].what : 0,
                                  is_exact(exit, frames[depth], caller_stack)};
        if (slot_stack(frames[depth]) >= slot_stack(exit) + NEAR_BYTES &&
            !dwell_is_on_altstack(track, slot_stack(frames[depth])))
            break;
    }
    return (struct place){0};
}

bool locate_is_overwritten(const struct dwell_contexts *contexts, uint32_t context)
{
    const struct context *own = context_at(contexts, context);

    for (struct candidates at = {.stack = own->stack}; next_candidate(contexts, &at);) {
        const struct context *other = context_at(contexts, at.number);

        if (other->serial > own->serial && !other->was_ended &&
            slot_stack(other->ends.root) >= slot_stack(own->ends.top) &&
            slot_stack(other->ends.top) <= slot_stack(own->ends.root))
            return true;
    }
    return false;
}

/* Whether the entry's tag fits a return address in the top frame's function. */
static bool may_return_into(const struct stack_ends *stack, struct dwell_slot entry)
{
    uint16_t start = (uint16_t)(stack->top_function << DWELL_SLOT_TAG_SHIFT);

    return same_tag(entry.what, stack->top.what) ||
           (uint16_t)(entry.what - start) >> DWELL_SLOT_TAG_SHIFT < FUNCTION_BYTES_USUAL;
}

bool locate_starts_stack(const struct dwell_track *track, const struct stack_ends *stack,
                         struct dwell_slot entry, struct slots ahead)
{
    uint64_t gap = slot_stack(stack->top) - slot_stack(entry);
    bool is_home = distance(slot_stack(stack->root), track->stacks.home) < FIBER_STACK_BYTES;
    enum relation relation;

    if (gap >= FRAME_BYTES_MAX)
        return true;
    /* A library calls the first function of every fiber from one place. */
    if (gap >= NEAR_BYTES && same_tag(entry.what, track->stacks.root_what))
        return true;
    if (track->stacks.are_copied && same_call(entry.what, stack->root.what) &&
        slot_stack(entry) == slot_stack(stack->root))
        return true;
    if (gap == 0 && same_tag(entry.what, stack->root.what) &&
        !same_tag(entry.what, stack->top.what))
        return true;
    if (gap < FIBER_START_BYTES_MIN && !same_tag(entry.what, stack->root.what))
        return false;
    relation = lookahead_relate(track, stack, entry, ahead);
    if (relation != RELATION_UNKNOWN)
        return relation == RELATION_APART;
    return !track->stacks.are_noted && gap >= (is_home ? THREAD_STACK_BYTES : FIBER_STACK_BYTES) &&
           (same_tag(entry.what, stack->top.what) || !may_return_into(stack, entry));
}

/* Whether an entry just below a suspended stack may be a call from its top frame. */
static bool may_have_called(const struct context *context, struct dwell_slot entry)
{
    const struct stack_ends *ends = &context->ends;

    if (context->was_ended)
        return false;
    if (context->is_noted || !same_tag(entry.what, ends->top.what))
        return slot_stack(entry) < context->stack && !same_tag(entry.what, ends->root.what);
    return slot_stack(entry) == context->stack && !same_call(entry.what, ends->root.what);
}

uint32_t locate_caller(const struct dwell_track *track, struct dwell_slot entry, struct slots slots,
                       uint64_t limit)
{
    const struct dwell_contexts *contexts = &track->suspended;
    uint64_t stack = slot_stack(entry);
    uint32_t nearest = contexts_at_or_above(contexts, stack);
    const struct context *context = nearest ? context_at(contexts, nearest) : NULL;
    struct place best = {0};

    if (!track->stacks.are_copied && (!context || slot_stack(context->ends.root) >= limit))
        return 0;
    if (!track->stacks.are_copied && context->stack - stack >= NEAR_BYTES)
        return context->is_noted || context->was_ended ? 0 : nearest;
    for (struct candidates at = {.stack = stack}; next_candidate(contexts, &at);) {
        context = context_at(contexts, at.number);
        /* Copied stacks share their addresses, so being near one is not evidence enough. */
        if (may_have_called(context, entry) && (!context->is_noted || track->depth == 0) &&
            (!track->stacks.are_copied || count_returns(contexts, at.number, slots) > 0 ||
             (may_return_into(&context->ends, entry) &&
              !same_tag(entry.what, context->ends.root.what))))
            best = likelier(track, top_of(contexts, at.number), best, slots);
    }
    return best.context;
}

uint32_t locate_landing(const struct dwell_track *track, uint64_t target, struct slots ahead)
{
    const struct dwell_contexts *contexts = &track->suspended;
    struct stack_ends own = locate_ends(track, track->depth > 0, track->depth);
    uint64_t limit = target + FIBER_STACK_BYTES;
    struct place best = {0};
    uint32_t nearest;

    if (has_stack_pointer(own.top) && target <= slot_stack(own.root) && slot_stack(own.top) < limit)
        limit = slot_stack(own.top);
    if (limit < target + NEAR_BYTES)
        return 0;
    for (struct candidates at = {.stack = target}; next_candidate(contexts, &at);) {
        if (target <= slot_stack(context_at(contexts, at.number)->ends.root))
            best = likelier(track, top_of(contexts, at.number), best, ahead);
    }
    nearest = best.context ? best.context : contexts_at_or_above(contexts, target);
    return nearest && context_at(contexts, nearest)->stack < limit ? nearest : 0;
}

uint32_t locate_noted(const struct dwell_track *track, uint64_t stack, struct slots ahead)
{
    const struct dwell_contexts *contexts = &track->suspended;
    struct place best = {0};

    for (uint32_t number = contexts_before(contexts, contexts_at_or_above(contexts, stack + 1)),
                  tries = 0;
         number && context_at(contexts, number)->stack == stack && tries < CANDIDATES_MAX;
         number = contexts_before(contexts, number), tries++)
        best = likelier(track, top_of(contexts, number), best, ahead);
    return best.context;
}

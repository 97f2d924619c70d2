#include "trace/walk_stack.h"

#include "trace/walk_batch.h"
#include "trace/walk_state.h"

#include <string.h>

void walk_push_checked(struct walk *walk, struct walk_origin origin, uint32_t flags)
{
    size_t depth = (size_t)(walk->top - walk->stack);

    if (walk->top == walk->stack_end) {
        if (depth > DWELL_DEPTH_MAX) {
            walk->cold->is_damaged = true;
            return;
        }
        walk->stack = g_renew(struct call, walk->stack, 2 * (depth + 1));
        /* walk_push() does not set the variances. */
        memset(walk->stack + depth + 1, 0, (depth + 1) * sizeof *walk->stack);
        walk->stack_end = walk->stack + 2 * depth + 1;
    }
    if (!(flags & CALL_NEW))
        origin.flags &= ~(uint32_t)(CALL_NEW | CALL_SURCHARGED);
    duration_copy_variance(&walk->stack[depth + 1].self, (struct duration){0});
    walk_push(walk, walk->stack + depth + 1, &origin, flags, walk->cold->visitor->enter);
}

void walk_pop_checked(struct walk *walk, uint64_t count, uint32_t how)
{
    for (; count > 0 && walk->top != walk->stack; count--)
        walk_pop(walk, walk->top, how, walk->cold->visitor->leave);
}

struct call *walk_owning_call(const struct walk *walk)
{
    struct call *call = walk->top;

    while ((call->flags & CALL_VISIBILITY) == VISIBILITY_FOLDED)
        call--;
    return call;
}

bool walk_shows_instant(const struct walk *walk)
{
    const struct call *call = walk_owning_call(walk);

    if (walk->cold->phase == WALK_HIDDEN || walk_is_outside(walk, walk->top))
        return false;
    if (call == walk->stack)
        return !walk->query->functions && !walk->query->modules;
    return (call->flags & CALL_VISIBILITY) == VISIBILITY_SHOWN;
}

static bool is_main(const struct walk *walk, uint32_t function)
{
    return strcmp(trace_function(walk->trace, function)->symbol, "main") == 0;
}

void walk_push_inherited(struct walk *walk, struct walk_origin origin, uint32_t flags)
{
    walk_push_checked(walk, origin, flags | CALL_INHERITED);
    if (walk->top->flags & CALL_VISIBILITY ||
        (is_main(walk, origin.function) && walk->top->flags & CALL_OUTERMOST))
        return;
    /* The frame does not count as open, so that the child's own calls of the function are
     * outermost. */
    walk->top->flags &= ~(uint32_t)CALL_OUTERMOST;
    walk->open_calls[origin.group]--;
}

void walk_leave_rare(struct walk *walk, struct call *call, uint32_t how)
{
    if (!(call->flags & CALL_VISIBILITY)) {
        walk->open_calls[call->group] -=
            !(call->flags & CALL_INHERITED) || call->flags & CALL_OUTERMOST;
        call->flags |= how;
        walk->cold->visitor->leave(walk, call);
    } else if ((call->flags & CALL_VISIBILITY) == VISIBILITY_FOLDED) {
        duration_add(&call[-1].self, call->self);
    }
    if (call->flags & CALL_MATCHES)
        walk_under_leave(walk, call);
    if (call->flags & CALL_SPOT_CHECK)
        walk_end_spot_check(walk, call, how);
}

/* How many frames inherited from a fork are still open at the start of `block`. Only a forked child
 * has open frames before its first block. If --keep-last has dropped that block, the oldest
 * remaining block has the count. */
static uint32_t find_inherited_depth(const struct thread *thread, guint block)
{
    const struct block_entry *entries = (const void *)thread->blocks->data;
    uint32_t depth = entries[0].number == 0 ? entries[0].start_depth : entries[0].inherited_depth;

    for (guint i = 0; i < block && depth > 0; i++)
        depth = MIN(depth, entries[i].min_depth);
    return depth;
}

void walk_open_blocks(struct walk *walk, guint block)
{
    struct walk_cold *cold = walk->cold;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct dwell_frame));
    /* The total of a module, a file or a thread includes a child's life, so under such a grouping
     * inherited frames are ordinary ones. */
    uint32_t inherited_depth =
        walk->query->grouping == GROUP_BY_FUNCTION ? find_inherited_depth(walk->thread, block) : 0;

    cold->phase = WALK_HIDDEN;
    cold->stack_is_known = block_find_stack(cold->reader, walk->thread, block, BLOCK_START, frames);
    for (guint i = 0; i < frames->len; i++) {
        struct walk_origin origin =
            walk_resolve(walk, &g_array_index(frames, struct dwell_frame, i).origin);

        if (i >= inherited_depth)
            walk_push_checked(walk, origin, 0);
        else if (walk->query->names_inherited_frames && !is_main(walk, origin.function))
            walk_push_checked(walk, walk_rename_inherited(walk, origin), 0);
        else
            walk_push_checked(walk, origin, CALL_INHERITED);
    }
}

void walk_begin_showing(struct walk *walk)
{
    struct walk_cold *cold = walk->cold;
    size_t depth = (size_t)(walk->top - walk->stack);

    cold->phase = WALK_SHOWN;
    cold->shown_since_ns = walk->now_ns;
    cold->clock_when_shown = walk->clock;
    cold->paused_ns = 0;
    walk_set_fast_limit(walk);
    for (guint i = 0; i < cold->origins->len; i++)
        walk->origins[i].flags = cold->by_function[walk->origins[i].function].flags | CALL_NEW;
    walk->top = walk->stack;
    walk->stack->self = (struct duration){0};
    if (cold->visitor->begin)
        cold->visitor->begin(walk);
    for (size_t i = 1; i <= depth; i++) {
        struct walk_origin origin = cold->by_function[walk->stack[i].function];

        origin.site = walk->stack[i].site;
        if (walk->stack[i].flags & CALL_INHERITED)
            walk_push_inherited(walk, origin, 0);
        else
            walk_push_checked(walk, origin, 0);
    }
}

void walk_close_blocks(struct walk *walk, uint32_t how)
{
    struct walk_cold *cold = walk->cold;
    struct duration charged = duration_between(cold->clock_when_shown, walk->clock);

    cold->sums.is_unfinished |= how & CALL_UNFINISHED && walk->top != walk->stack;
    walk_pop_checked(walk, UINT64_MAX, how);
    if (cold->phase == WALK_SHOWN) {
        cold->sums.overhead_ns +=
            walk->now_ns - cold->shown_since_ns - cold->paused_ns - charged.wall_ns;
        duration_add(&cold->sums.traced, duration_between(walk->stack->self, charged));
        if (cold->visitor->end)
            cold->visitor->end(walk);
    }
    cold->phase = WALK_CLOSED;
    g_clear_pointer(&cold->hidden_wait, g_free);
}

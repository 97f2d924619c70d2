#include "analysis/calls/calls_stack.h"

struct stack_search {
    const struct whole_call *call;
    GArray *stack;
    bool is_found;
};

static void search_enter(struct walk *walk, struct call *call)
{
    struct stack_search *search = walk->state;

    if (search->is_found || !(call->flags & CALL_NEW) || call->function != search->call->function ||
        call - walk->stack != search->call->depth || call->start_ns < search->call->span.start_ns)
        return;
    search->is_found = true;
    for (const struct call *frame = walk->stack + 1; frame < call; frame++)
        if (!(frame->flags & CALL_VISIBILITY))
            g_array_append_val(search->stack, frame->function);
}

WALK_DEFINE_LOOP(search_loop, search_enter, walk_ignore)

GArray *calls_find_stack(struct trace *trace, const struct query *query,
                         const struct whole_call *call)
{
    static const struct visitor visitor = {WALK_VISIT(search_loop, search_enter, walk_ignore)};
    struct stack_search search = {call, g_array_new(false, false, sizeof(uint32_t)), false};
    struct query moment = *query;

    moment.range = (struct span){call->span.start_ns, call->span.start_ns + 1};

    struct walk *walk = walk_create(trace, &moment, &visitor, &search);
    for (walk_start(walk, call->thread); walk_advance(walk);)
        continue;
    walk_destroy(walk);
    return search.stack;
}

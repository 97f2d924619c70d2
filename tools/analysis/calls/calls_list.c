#include "analysis/calls/calls_list.h"

#include "analysis/choice.h"
#include "analysis/walking.h"

struct lister {
    struct choice choice;
    struct call_joiner *joiner;
    whole_call_sink *sink;
    void *context;
};

WALK_INLINE void list_enter(struct walk *walk, struct call *call)
{
    struct lister *lister = walk->state;

    call->tag = choice_has(&lister->choice, call->function);
    if (call->tag && !(call->flags & CALL_NEW))
        call_joiner_enter(lister->joiner, walk, call);
}

WALK_INLINE void list_leave(struct walk *walk, struct call *call)
{
    struct lister *lister = walk->state;

    if (call->tag && call_is_whole(call)) {
        struct whole_call whole = whole_call_from_piece(walk, call);

        lister->sink(lister->context, &whole);
    } else if (call->tag) {
        call_joiner_leave(lister->joiner, walk, call);
    }
}

WALK_DEFINE_LOOP(list_loop, list_enter, list_leave)

static void list_end(struct walk *walk)
{
    const struct lister *lister = walk->state;

    call_joiner_end_range(lister->joiner);
}

void calls_list(struct trace *trace, const struct query *query, const char *pattern,
                whole_call_sink *sink, void *context)
{
    static const struct visitor visitor = {WALK_VISIT(list_loop, list_enter, list_leave),
                                           .end = list_end};
    struct lister lister = {choice_by_pattern(trace, pattern), call_joiner_create(sink, context),
                            sink, context};

    walk_in_order(trace, query, &visitor, &lister);
    call_joiner_finish(lister.joiner);
    call_joiner_destroy(lister.joiner);
    choice_deinit(&lister.choice);
}

#include "analysis/calls/calls_list.h"

#include "analysis/walking.h"
#include "trace/walk_values.h"

struct lister {
    struct choice choice;
    struct call_joiner *joiner;
    const struct call_consumer *consumer;
    void *state;
};

WALK_INLINE void list_enter(struct walk *walk, struct call *call)
{
    struct lister *lister = walk->state;

    call->tag = choice_has(&lister->choice, call->function);
    if (call->tag && !(call->flags & CALL_NEW))
        call_joiner_enter(lister->joiner, walk, call);
}

static void leave_chosen(struct walk *walk, const struct call *call)
{
    struct lister *lister = walk->state;
    struct values values = walk_all_values(walk, call);

    if (call_is_whole(call)) {
        struct whole_call whole = whole_call_from_piece(walk, call);

        lister->consumer->take(lister->state, &whole, values);
    } else {
        call_joiner_leave(lister->joiner, walk, call, values);
    }
}

WALK_INLINE void list_leave(struct walk *walk, struct call *call)
{
    if (call->tag)
        leave_chosen(walk, call);
}

WALK_DEFINE_LOOP(list_loop, list_enter, list_leave)

static void list_batch(struct walk *walk, const struct batch *batch)
{
    struct lister *lister = walk->state;

    if (lister->consumer->counted && choice_has(&lister->choice, batch->function))
        lister->consumer->counted(lister->state, batch);
}

static void list_end(struct walk *walk)
{
    const struct lister *lister = walk->state;

    call_joiner_end_range(lister->joiner);
}

static void list_joined(void *context, struct whole_call *call)
{
    const struct lister *lister = context;

    lister->consumer->take(lister->state, call, values_of(call->values));
    whole_call_clear(call);
}

static struct lister *lister_create(struct choice choice, const struct call_consumer *consumer,
                                    void *state)
{
    struct lister *lister = g_new(struct lister, 1);

    *lister = (struct lister){choice, call_joiner_create(list_joined, lister), consumer, state};
    return lister;
}

static void lister_destroy(struct lister *lister)
{
    call_joiner_destroy(lister->joiner);
    choice_deinit(&lister->choice);
    g_free(lister);
}

static void *create_worker(void *result)
{
    const struct lister *whole = result;

    return lister_create(whole->choice, whole->consumer, whole->consumer->create(whole->state));
}

static void merge_worker(void *result, void *state)
{
    struct lister *whole = result, *worker = state;

    whole->consumer->merge(whole->state, worker->state);
    call_joiner_merge(whole->joiner, worker->joiner);
    lister_destroy(worker);
}

static const struct visitor visitor = {WALK_VISIT(list_loop, list_enter, list_leave),
                                       .wants_values = true,
                                       .counted = list_batch,
                                       .end = list_end,
                                       .create = create_worker,
                                       .merge = merge_worker};

void calls_list(struct trace *trace, const struct query *query, struct choice choice,
                const struct call_consumer *consumer, void *state)
{
    struct lister *lister = lister_create(choice, consumer, state);

    walk_in_order(trace, query, &visitor, lister);
    call_joiner_finish(lister->joiner);
    lister_destroy(lister);
}

struct walk_summary calls_gather(struct trace *trace, const struct query *query,
                                 struct choice choice, const struct call_consumer *consumer,
                                 void *result)
{
    struct lister *lister = lister_create(choice, consumer, result);
    struct walk_summary summary = walk_trace(trace, NULL, query, &visitor, lister);

    lister->state = consumer->create(result);
    call_joiner_finish(lister->joiner);
    consumer->merge(result, lister->state);
    lister_destroy(lister);
    return summary;
}

#include "trace/walk_survey.h"

#include "trace/walk_divide.h"
#include "trace/walk_loop.h"

struct worker {
    struct under_survey *survey;
    struct pair_map timed_outside, timed_under;
};

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    struct worker *worker = walk->state;

    if (call->flags & CALL_NEW && walk->thread->counted_calls > 0)
        ++*pair_map_at(call->flags & CALL_UNDER ? &worker->timed_under : &worker->timed_outside,
                       walk->thread->index, call->function);
    if (G_LIKELY(!(call->flags & CALL_MATCHES)) || call[-1].flags & CALL_UNDER)
        return;
    /* A timed function can have inlined copies, which are not timed. */
    under_survey_add_match(worker->survey, walk, call->function,
                           !(call->flags & CALL_FROM_SAMPLES) ? MATCH_TIMED
                           : walk->query->shows_inlined       ? MATCH_UNTIMED
                                                              : MATCH_SAMPLED);
}

WALK_DEFINE_LOOP(survey_loop, on_enter, walk_ignore)

static void on_counted(struct walk *walk, const struct batch *batch)
{
    const struct worker *worker = walk->state;

    if (!batch->matches)
        under_survey_add_batch(worker->survey, walk, batch);
    else if (batch->outermost_calls > 0 &&
             !(batch->has_spot_check && walk->top->flags & CALL_UNDER))
        under_survey_add_match(worker->survey, walk, batch->function, MATCH_UNTIMED);
}

static void *create_worker(void *result)
{
    struct worker *worker = g_new(struct worker, 1);

    worker->survey = result;
    pair_map_init(&worker->timed_outside);
    pair_map_init(&worker->timed_under);
    return worker;
}

static void merge_worker(void *result, void *state)
{
    g_autofree struct worker *worker = state;

    under_survey_add_timed(result, &worker->timed_outside, &worker->timed_under);
    pair_map_deinit(&worker->timed_outside);
    pair_map_deinit(&worker->timed_under);
}

static const struct visitor visitor = {WALK_VISIT(survey_loop, on_enter, walk_ignore),
                                       .counted = on_counted, .divides = true,
                                       .create = create_worker, .merge = merge_worker};

struct under_survey *walk_survey(const GArray *tasks, struct trace *trace,
                                 struct sample_index *samples, const struct query *query)
{
    if (!query->under || (!samples && trace->counted_calls == 0))
        return NULL;

    struct under_survey *survey = under_survey_create(trace);
    g_autoptr(GArray) own_tasks = g_array_copy((GArray *)tasks);
    struct query all = query_without_filters(query);

    all.progress = NULL;
    all.grouping = GROUP_BY_FUNCTION;
    if (samples)
        walk_divide(own_tasks, samples, &all, &visitor, survey, NULL, NULL);
    else
        tasks_run(own_tasks, trace, &all, &visitor, survey, NULL, NULL);
    under_survey_finish(survey);
    return survey;
}

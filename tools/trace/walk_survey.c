#include "trace/walk_survey.h"

#include "trace/walk_divide.h"
#include "trace/walk_loop.h"

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    if (G_LIKELY(!(call->flags & CALL_MATCHES)) || call[-1].flags & CALL_UNDER)
        return;
    /* A timed function can have inlined copies, which are not timed. */
    under_survey_add_match(walk->state, walk, call->function,
                           !(call->flags & CALL_FROM_SAMPLES) ? MATCH_TIMED
                           : walk->query->shows_inlined       ? MATCH_UNTIMED
                                                              : MATCH_SAMPLED);
}

WALK_DEFINE_LOOP(survey_loop, on_enter, walk_ignore)

static void on_counted(struct walk *walk, const struct batch *batch)
{
    if (!batch->matches)
        under_survey_add_batch(walk->state, walk, batch);
    else if (batch->outermost_calls > 0 &&
             !(batch->has_spot_check && walk->top->flags & CALL_UNDER))
        under_survey_add_match(walk->state, walk, batch->function, MATCH_UNTIMED);
}

/* All workers write to the result, under its lock. */
static void *share_result(void *result)
{
    return result;
}

static void merge_nothing(void *result G_GNUC_UNUSED, void *state G_GNUC_UNUSED)
{
}

static const struct visitor visitor = {WALK_VISIT(survey_loop, on_enter, walk_ignore),
                                       .counted = on_counted, .divides = true,
                                       .create = share_result, .merge = merge_nothing};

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
    return survey;
}

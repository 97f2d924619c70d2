#include "analysis/calls/calls.h"

#include "analysis/calls/breakdown_walk.h"
#include "analysis/choice.h"
#include "analysis/compare.h"

/* A worker's state. The tag of a call says whether it is chosen. */
struct collector {
    struct choice choice;
    struct durations *ranked, *other; /* By the clock of the options, and by the other. */
    struct durations *both;           /* Calls that never waited: the same on both clocks. */
    struct selection selection;
    struct call_joiner *joiner;
    GArray *was_counted;
};

static void note_counted(struct collector *collector, uint32_t function)
{
    if (function >= collector->was_counted->len)
        g_array_set_size(collector->was_counted, function + 1);
    g_array_index(collector->was_counted, bool, function) = true;
}

static void collect_joined(void *context, struct whole_call *call)
{
    struct collector *collector = context;

    durations_add_call(collector->ranked, call);
    durations_add_call(collector->other, call);
    selection_offer(&collector->selection, call);
    whole_call_clear(call);
}

WALK_INLINE void collect_enter(struct walk *walk, struct call *call)
{
    struct collector *collector = walk->state;

    call->tag = choice_has(&collector->choice, call->function);
    if (G_UNLIKELY(!(call->flags & CALL_NEW)) && call->tag)
        call_joiner_enter(collector->joiner, walk, call);
}

WALK_INLINE void collect_leave(struct walk *walk, struct call *call)
{
    struct collector *collector = walk->state;

    if (!call->tag)
        return;
    if (G_UNLIKELY(!call_is_whole(call))) {
        call_joiner_leave(collector->joiner, walk, call, (struct values){0});
        return;
    }
    if (G_LIKELY(call_total(walk, call).wait_ns == 0)) {
        durations_leave(collector->both, walk, call);
    } else {
        durations_leave(collector->ranked, walk, call);
        durations_leave(collector->other, walk, call);
    }
    selection_leave(&collector->selection, walk, call);
}

WALK_DEFINE_LOOP(collect_loop, collect_enter, collect_leave)

static void collect_reserve(struct walk *walk, uint32_t count)
{
    struct collector *collector = walk->state;

    durations_reserve(collector->ranked, count);
    durations_reserve(collector->other, count);
    durations_reserve(collector->both, count);
    selection_reserve(&collector->selection, count);
}

static void collect_batch(struct walk *walk, const struct batch *batch)
{
    struct collector *collector = walk->state;

    note_counted(collector, batch->function);
    if (choice_has(&collector->choice, batch->function))
        durations_add_batch(collector->both, batch);
}

static void collect_end(struct walk *walk)
{
    struct collector *collector = walk->state;

    call_joiner_end_range(collector->joiner);
}

static void *create_collector(void *result)
{
    const struct collector *whole = result;
    struct collector *collector = g_new(struct collector, 1);

    *collector = (struct collector){
        .choice = whole->choice,
        .ranked = durations_new(whole->ranked->options),
        .other = durations_new(whole->other->options),
        .both = durations_new(whole->ranked->options),
        .joiner = call_joiner_create(collect_joined, collector),
        .was_counted = g_array_new(false, true, sizeof(bool)),
    };
    return collector;
}

static void merge_collector(void *result, void *state)
{
    struct collector *whole = result, *collector = state;

    durations_merge(whole->ranked, collector->ranked);
    durations_merge(whole->other, collector->other);
    durations_add(whole->other, collector->both);
    durations_merge(whole->ranked, collector->both);
    selection_add(&whole->selection, &collector->selection);
    selection_deinit(&collector->selection);
    call_joiner_merge(whole->joiner, collector->joiner);
    call_joiner_destroy(collector->joiner);
    for (uint32_t id = 0; id < collector->was_counted->len; id++) {
        if (g_array_index(collector->was_counted, bool, id))
            note_counted(whole, id);
    }
    g_array_unref(collector->was_counted);
    choice_deinit(&collector->choice);
    g_free(collector);
}

const struct whole_call *call_statistics_usual(const struct call_statistics *statistics,
                                               uint32_t function)
{
    const struct function_durations *sums = durations_of(statistics->ranked, function);

    if (sums->calls < 2 || !sums->slowest)
        return NULL;

    const struct whole_call *usual = selection_nearest(
        &statistics->selection, function, durations_percentile_ns(sums, 0.5), statistics->by_cpu);

    /* A call has one breakdown, which is found by the call's address. */
    for (guint i = 0; i < sums->slowest->len; i++) {
        if (whole_call_compare(usual, &g_array_index(sums->slowest, struct whole_call, i)) == 0)
            return &g_array_index(sums->slowest, struct whole_call, i);
    }
    return usual;
}

bool call_statistics_was_counted(const struct call_statistics *statistics, uint32_t function)
{
    return function < statistics->was_counted->len &&
           g_array_index(statistics->was_counted, bool, function);
}

const struct breakdown *call_statistics_breakdown(const struct call_statistics *statistics,
                                                  const struct whole_call *call)
{
    return g_hash_table_lookup(statistics->breakdowns, call);
}

static void break_down(struct call_statistics *statistics)
{
    g_autoptr(GPtrArray) calls = g_ptr_array_new();

    for (guint i = 0; i < statistics->functions->len; i++) {
        uint32_t id = g_array_index(statistics->functions, uint32_t, i);
        const GArray *slowest = durations_of(statistics->ranked, id)->slowest;
        const struct whole_call *usual = call_statistics_usual(statistics, id);

        if (usual)
            g_ptr_array_add(calls, (void *)usual);
        for (guint rank = 0; slowest && rank < slowest->len; rank++) {
            struct whole_call *call = &g_array_index(slowest, struct whole_call, rank);

            if (call != usual)
                g_ptr_array_add(calls, call);
        }
    }
    statistics->breakdowns = breakdowns_create(statistics->trace, statistics->query, calls);
}

static int compare_functions(const void *a, const void *b, void *context)
{
    const struct call_statistics *statistics = context;
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    int order = COMPARE(durations_of(statistics->wall, right)->sum_ns,
                        durations_of(statistics->wall, left)->sum_ns);

    return order != 0 ? order : compare_function_ids(statistics->trace, left, right);
}

struct call_statistics *call_statistics_create(struct trace *trace, const struct query *query,
                                               const char *pattern,
                                               struct durations_options options)
{
    static const struct visitor visitor = {WALK_VISIT(collect_loop, collect_enter, collect_leave),
                                           .reserve = collect_reserve,
                                           .end = collect_end,
                                           .counted = collect_batch,
                                           .create = create_collector,
                                           .merge = merge_collector};
    struct collector whole = {
        .choice = choice_by_pattern(trace, pattern),
        .was_counted = g_array_new(false, true, sizeof(bool)),
        .ranked = durations_new(options),
        .other = durations_new((struct durations_options){.by_cpu = !options.by_cpu})};
    struct call_statistics *statistics = g_new(struct call_statistics, 1);

    whole.joiner = call_joiner_create(collect_joined, &whole);

    struct walk_summary summary = walk_trace(trace, NULL, query, &visitor, &whole);

    call_joiner_finish(whole.joiner);
    call_joiner_destroy(whole.joiner);
    durations_finish(whole.ranked, summary);
    durations_finish(whole.other, summary);

    *statistics = (struct call_statistics){
        .trace = trace,
        .query = query,
        .by_cpu = options.by_cpu,
        .selection = whole.selection,
        .was_counted = whole.was_counted,
        .ranked = whole.ranked,
        .other = whole.other,
        .wall = options.by_cpu ? whole.other : whole.ranked,
        .cpu = options.by_cpu ? whole.ranked : whole.other,
        .functions = g_array_new(false, false, sizeof(uint32_t)),
        .variables = variable_names_create(trace),
    };
    if (!trace_has_cpu_time(trace))
        statistics->cpu = NULL;
    for (uint32_t id = 1; id < trace_function_count(trace); id++)
        if (durations_of(whole.ranked, id))
            g_array_append_val(statistics->functions, id);
    g_array_sort_with_data(statistics->functions, compare_functions, statistics);
    break_down(statistics);
    return statistics;
}

void call_statistics_destroy(struct call_statistics *statistics)
{
    durations_destroy(statistics->ranked);
    durations_destroy(statistics->other);
    selection_deinit(&statistics->selection);
    g_hash_table_unref(statistics->breakdowns);
    g_array_unref(statistics->was_counted);
    g_array_unref(statistics->functions);
    variable_names_destroy(statistics->variables);
    g_free(statistics);
}

#include "analysis/calls/calls.h"

#include "analysis/choice.h"
#include "analysis/compare.h"

/* A worker's state. The callees of all open chosen calls are on one stack, `callees`. The tag of a
 * chosen call is the index at which its own callees begin, plus 1. Other calls have the tag 0. */
struct collector {
    struct choice choice;
    struct durations *ranked, *other; /* By the clock of the options, and by the other. */
    struct durations *both;           /* Calls that never waited: the same on both clocks. */
    struct callee_time *callees;
    uint32_t *shadowed; /* For each callee, what `places` held before it was pushed. */
    uint32_t count, capacity;
    uint32_t *places; /* By function id: its topmost entry in `callees`, plus 1. */
    uint32_t place_count;
};

static struct callee_time *push_callee(struct collector *collector, uint32_t function)
{
    if (collector->count == collector->capacity) {
        collector->capacity *= 2;
        collector->callees = g_renew(struct callee_time, collector->callees, collector->capacity);
        collector->shadowed = g_renew(uint32_t, collector->shadowed, collector->capacity);
    }
    collector->shadowed[collector->count] = collector->places[function];
    collector->callees[collector->count] = (struct callee_time){.function = function};
    collector->places[function] = ++collector->count;
    return &collector->callees[collector->count - 1];
}

WALK_INLINE void collect_enter(struct walk *walk, struct call *call)
{
    struct collector *collector = walk->state;

    call->tag = choice_has(&collector->choice, call->function) ? collector->count + 1 : 0;
    if (G_UNLIKELY(!(call->flags & CALL_NEW)) && call->tag != 0)
        durations_enter(collector->ranked, walk, call);
}

WALK_INLINE void collect_leave(struct walk *walk, struct call *call)
{
    struct collector *collector = walk->state;
    uint32_t callers_tag = call_caller(walk, call)->tag;

    if (call->tag != 0) {
        uint32_t first = call->tag - 1;
        struct callee_list callees = {collector->callees + first, collector->count - first};

        if (G_LIKELY(call_is_whole(call) && call_total(walk, call).wait_ns == 0)) {
            durations_leave_with(collector->both, walk, call, callees);
        } else {
            durations_leave_with(collector->ranked, walk, call, callees);
            if (call_is_whole(call))
                durations_leave(collector->other, walk, call);
        }
        while (collector->count > first) {
            uint32_t top = --collector->count;

            collector->places[collector->callees[top].function] = collector->shadowed[top];
        }
    }
    if (callers_tag != 0) {
        uint32_t place = collector->places[call->function];
        struct callee_time *callee = place >= callers_tag ? &collector->callees[place - 1]
                                                          : push_callee(collector, call->function);

        callee->calls += (call->flags & CALL_NEW) != 0;
        duration_add(&callee->total, call_total(walk, call));
    }
}

WALK_DEFINE_LOOP(collect_loop, collect_enter, collect_leave)

static void collect_reserve(struct walk *walk, uint32_t count)
{
    struct collector *collector = walk->state;

    durations_reserve(collector->ranked, count);
    durations_reserve(collector->other, count);
    durations_reserve(collector->both, count);
    if (count > collector->place_count) {
        collector->places = g_renew(uint32_t, collector->places, count);
        while (collector->place_count < count)
            collector->places[collector->place_count++] = 0;
    }
}

static void collect_batch(struct walk *walk, const struct batch *batch)
{
    struct collector *collector = walk->state;

    if (choice_has(&collector->choice, batch->function))
        durations_add_batch(collector->both, batch);
}

static void collect_end(struct walk *walk)
{
    struct collector *collector = walk->state;

    durations_end_range(collector->ranked);
}

static void *create_collector(void *result)
{
    enum { FIRST_CAPACITY = 64 };
    const struct collector *whole = result;
    struct collector *collector = g_new(struct collector, 1);

    *collector = (struct collector){
        .choice = whole->choice,
        .ranked = durations_new(whole->ranked->options),
        .other = durations_new(whole->other->options),
        .both = durations_new(whole->ranked->options),
        .callees = g_new(struct callee_time, FIRST_CAPACITY),
        .shadowed = g_new(uint32_t, FIRST_CAPACITY),
        .capacity = FIRST_CAPACITY,
    };
    collector->ranked->other_clock = collector->other;
    return collector;
}

static void merge_collector(void *result, void *state)
{
    struct collector *whole = result, *collector = state;

    durations_merge(whole->ranked, collector->ranked);
    durations_merge(whole->other, collector->other);
    durations_add(whole->other, collector->both);
    durations_merge(whole->ranked, collector->both);
    choice_deinit(&collector->choice);
    g_free(collector->callees);
    g_free(collector->shadowed);
    g_free(collector->places);
    g_free(collector);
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
        .ranked = durations_new(options),
        .other = durations_new((struct durations_options){.by_cpu = !options.by_cpu})};
    struct call_statistics *statistics = g_new(struct call_statistics, 1);

    struct walk_summary summary = walk_trace(trace, NULL, query, &visitor, &whole);

    whole.ranked->other_clock = whole.other;
    durations_finish(whole.ranked, summary);
    durations_finish(whole.other, summary);

    *statistics = (struct call_statistics){
        .trace = trace,
        .ranked = whole.ranked,
        .other = whole.other,
        .wall = options.by_cpu ? whole.other : whole.ranked,
        .cpu = options.by_cpu ? whole.ranked : whole.other,
        .functions = g_array_new(false, false, sizeof(uint32_t)),
    };
    if (!trace_has_cpu_time(trace))
        statistics->cpu = NULL;
    for (uint32_t id = 1; id < trace_function_count(trace); id++)
        if (durations_of(whole.ranked, id))
            g_array_append_val(statistics->functions, id);
    g_array_sort_with_data(statistics->functions, compare_functions, statistics);
    return statistics;
}

void call_statistics_destroy(struct call_statistics *statistics)
{
    durations_destroy(statistics->ranked);
    durations_destroy(statistics->other);
    g_array_unref(statistics->functions);
    g_free(statistics);
}

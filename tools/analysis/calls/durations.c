#include "analysis/calls/durations.h"

#include "analysis/compare.h"
#include "trace/walk_values.h"

/* Every call passes its threshold, and so takes the slow path. */
static const struct function_durations no_calls = {.min_ns = INT64_MAX, .threshold_ns = -1};

static struct function_durations *sums_to_change(struct durations *durations, uint32_t function)
{
    durations_reserve(durations, function + 1);
    if (durations->functions[function] == &no_calls)
        durations->functions[function] = g_memdup2(&no_calls, sizeof no_calls);
    return durations->functions[function];
}

static int64_t measure(const struct durations *durations, const struct whole_call *call)
{
    return durations_measure(durations, call->total).wall_ns;
}

static bool is_slower(const struct durations *durations, const struct whole_call *a,
                      const struct whole_call *b)
{
    if (measure(durations, a) != measure(durations, b))
        return measure(durations, a) > measure(durations, b);
    return whole_call_compare(a, b) < 0;
}

/* Stores the call if it is among the slowest, and otherwise clears it. */
static void rank(struct durations *durations, struct whole_call *call)
{
    struct function_durations *sums = durations->functions[call->function];
    guint wanted = durations->options.slowest;

    sums->max_ns = MAX(sums->max_ns, measure(durations, call));
    if (wanted == 0) {
        sums->threshold_ns = sums->max_ns;
        whole_call_clear(call);
        return;
    }
    if (!sums->slowest) {
        sums->slowest = g_array_new(false, false, sizeof *call);
        g_array_set_clear_func(sums->slowest, (GDestroyNotify)whole_call_clear);
    }

    GArray *slowest = sums->slowest;
    guint place = slowest->len;
    while (place > 0 &&
           is_slower(durations, call, &g_array_index(slowest, struct whole_call, place - 1)))
        place--;
    if (place == wanted) {
        whole_call_clear(call);
        return;
    }
    g_array_set_size(slowest, MIN(slowest->len, wanted - 1));
    if (g_array_insert_vals(slowest, place, call, 1)->len == wanted) {
        const struct whole_call *last = &g_array_index(slowest, struct whole_call, wanted - 1);

        sums->threshold_ns = measure(durations, last);
        sums->threshold_start_ns = last->span.start_ns;
    }
}

void durations_count_slowly(struct durations *durations, uint32_t function, uint32_t bucket,
                            uint64_t calls)
{
    struct function_durations *sums = durations->functions[function];

    *pair_map_at(&durations->counts, function, bucket) += calls;
    if (!sums->low_counts && ++sums->cold_calls == DURATION_HOT_CALLS)
        sums->low_counts = g_new0(uint8_t, DURATION_LOW_BUCKETS);
}

static void add_call(void *context, struct whole_call *call)
{
    struct durations *durations = context;
    struct function_durations *sums = sums_to_change(durations, call->function);

    if (call->flags & CALL_ESTIMATED) {
        sums->untimed_calls++;
        whole_call_clear(call);
        return;
    }
    durations_count(durations, call->function, durations_measure(durations, call->total));
    rank(durations, call);
}

void durations_add_call(struct durations *durations, const struct whole_call *call)
{
    struct whole_call copy = whole_call_copy(call);

    add_call(durations, &copy);
}

void durations_leave_slowly(struct durations *durations, struct walk *walk, const struct call *call)
{
    if (!call_is_whole(call)) {
        call_joiner_leave(durations->joiner, walk, call, walk_all_values(walk, call));
    } else if (call->flags & CALL_ESTIMATED) {
        sums_to_change(durations, call->function)->untimed_calls++;
    } else {
        struct whole_call whole = whole_call_from_piece(walk, call);

        values_add(&whole.values, walk_all_values(walk, call));
        add_call(durations, &whole);
    }
}

struct durations *durations_new(struct durations_options options)
{
    struct durations *durations = g_new0(struct durations, 1);

    durations->options = options;
    durations->joiner = call_joiner_create(add_call, durations);
    pair_map_init(&durations->counts);
    return durations;
}

void durations_destroy(struct durations *durations)
{
    for (uint32_t id = 0; id < durations->function_count; id++) {
        struct function_durations *sums = durations->functions[id];

        if (sums == &no_calls)
            continue;
        g_clear_pointer(&sums->slowest, g_array_unref);
        g_free(sums->low_counts);
        g_free(sums);
    }
    g_free(durations->functions);
    g_free(durations->buckets);
    pair_map_deinit(&durations->counts);
    call_joiner_destroy(durations->joiner);
    g_free(durations);
}

void durations_reserve(struct durations *durations, uint32_t count)
{
    if (count <= durations->function_count)
        return;
    count += count / 4;
    durations->functions = g_renew(struct function_durations *, durations->functions, count);
    while (durations->function_count < count)
        durations->functions[durations->function_count++] = (struct function_durations *)&no_calls;
}

void durations_add_batch(struct durations *durations, const struct batch *batch)
{
    sums_to_change(durations, batch->function)->untimed_calls += batch->calls;
}

void durations_end_range(struct durations *durations)
{
    call_joiner_end_range(durations->joiner);
}

static void add_low_counts(struct pair_map *counts, const struct durations *from)
{
    for (uint32_t id = 0; id < from->function_count; id++) {
        const uint8_t *low_counts = from->functions[id]->low_counts;

        for (uint32_t bucket = 0; low_counts && bucket < DURATION_LOW_BUCKETS; bucket++) {
            if (low_counts[bucket] > 0)
                *pair_map_at(counts, id, bucket) += low_counts[bucket];
        }
    }
}

void durations_add(struct durations *durations, const struct durations *more)
{
    for (uint32_t id = 0; id < more->function_count; id++) {
        const struct function_durations *from = more->functions[id];

        if (from == &no_calls)
            continue;

        struct function_durations *to = sums_to_change(durations, id);

        to->min_ns = MIN(to->min_ns, from->min_ns);
        to->max_ns = MAX(to->max_ns, from->max_ns);
        to->sum_ns += from->sum_ns;
        to->error_ps += from->error_ps;
        to->untimed_calls += from->untimed_calls;
        for (guint i = 0; from->slowest && i < from->slowest->len; i++) {
            struct whole_call call =
                whole_call_copy(&g_array_index(from->slowest, struct whole_call, i));

            rank(durations, &call);
        }
    }
    pair_map_add(&durations->counts, &more->counts);
    add_low_counts(&durations->counts, more);
}

void durations_merge(struct durations *durations, struct durations *part)
{
    /* The first worker's tables become the result's, with no copy. */
    if (durations->function_count == 0) {
        pair_map_deinit(&durations->counts);
        durations->counts = part->counts;
        durations->functions = part->functions;
        durations->function_count = part->function_count;
        *part = (struct durations){.joiner = part->joiner};
    } else {
        durations_add(durations, part);
    }
    call_joiner_merge(durations->joiner, part->joiner);
    durations_destroy(part);
}

struct duration_bucket duration_bucket_describe(uint32_t number, uint64_t calls)
{
    unsigned shift = MAX(number >> DURATION_PRECISION_BITS, 1) - 1;
    uint64_t low = (uint64_t)(number - (shift << DURATION_PRECISION_BITS)) << shift;

    return (struct duration_bucket){(int64_t)low, (int64_t)(low + (1UL << shift) - 1), calls};
}

void durations_finish(struct durations *durations, struct walk_summary summary)
{
    durations->summary = summary;
    call_joiner_finish(durations->joiner);
    add_low_counts(&durations->counts, durations);

    g_autoptr(GArray) counts = pair_map_list(&durations->counts);
    pair_map_deinit(&durations->counts);
    durations->buckets = g_new(struct duration_bucket, counts->len);
    for (guint i = 0; i < counts->len; i++) {
        const struct pair_slot *slot = &g_array_index(counts, struct pair_slot, i);
        struct function_durations *sums = durations->functions[pair_slot_first(slot)];

        durations->buckets[i] = duration_bucket_describe(pair_slot_second(slot), slot->value);
        if (sums->bucket_count++ == 0)
            sums->buckets = &durations->buckets[i];
        sums->calls += slot->value;
    }
    for (uint32_t id = 0; id < durations->function_count; id++)
        if (durations->functions[id] != &no_calls && durations->functions[id]->calls == 0)
            durations->functions[id]->min_ns = 0;
}

const struct function_durations *durations_of(const struct durations *durations, uint32_t function)
{
    if (function >= durations->function_count)
        return NULL;

    const struct function_durations *sums = durations->functions[function];
    return sums->calls + sums->untimed_calls > 0 ? sums : NULL;
}

int64_t durations_percentile_ns(const struct function_durations *function, double fraction)
{
    uint64_t rank = percentile_rank(function->calls, fraction);
    uint64_t seen = 0;

    if (rank >= function->calls)
        return function->max_ns;
    if (rank <= 1)
        return function->min_ns;

    const struct duration_bucket *bucket = function->buckets;
    while ((seen += bucket->calls) < rank)
        bucket++;
    int64_t middle_ns = bucket->low_ns + (bucket->high_ns - bucket->low_ns) / 2;
    return CLAMP(middle_ns, function->min_ns, function->max_ns);
}

GArray *durations_histogram(const struct function_durations *sums)
{
    GArray *histogram = g_array_new(false, false, sizeof(struct duration_bucket));
    struct duration_bucket octave = {0, 1, 0};

    for (size_t i = 0; i < sums->bucket_count; i++) {
        while (sums->buckets[i].low_ns > octave.high_ns) {
            if (i > 0)
                g_array_append_val(histogram, octave);
            octave = (struct duration_bucket){octave.high_ns + 1, 2 * octave.high_ns + 1, 0};
        }
        octave.calls += sums->buckets[i].calls;
    }
    return g_array_append_vals(histogram, &octave, sums->bucket_count > 0);
}

WALK_INLINE void on_enter(struct walk *walk, struct call *call)
{
    durations_enter(walk->state, walk, call);
}

WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    durations_leave(walk->state, walk, call);
}

WALK_DEFINE_LOOP(durations_loop, on_enter, on_leave)

static void on_reserve(struct walk *walk, uint32_t count)
{
    durations_reserve(walk->state, count);
}

static void on_counted(struct walk *walk, const struct batch *batch)
{
    durations_add_batch(walk->state, batch);
}

static void on_end(struct walk *walk)
{
    durations_end_range(walk->state);
}

static void *create_part(void *result)
{
    const struct durations *durations = result;

    return durations_new(durations->options);
}

static void merge_part(void *result, void *part)
{
    durations_merge(result, part);
}

struct durations *durations_create(struct trace *trace, const struct run *run,
                                   const struct query *query, struct durations_options options)
{
    static const struct visitor visitor = {WALK_VISIT(durations_loop, on_enter, on_leave),
                                           .reserve = on_reserve,
                                           .end = on_end,
                                           .counted = on_counted,
                                           .create = create_part,
                                           .merge = merge_part};
    struct durations *durations = durations_new(options);

    durations_finish(durations, walk_trace(trace, run, query, &visitor, durations));
    return durations;
}

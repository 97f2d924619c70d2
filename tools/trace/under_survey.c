#include "trace/under_survey.h"

/* The batches of one function in one thread. */
struct counts {
    guint thread;
    uint32_t function;
    uint64_t checked_calls, checked_calls_under;
    uint64_t timed_calls, timed_calls_under;
};

struct under_survey {
    struct trace *trace;
    GHashTable *counts; /* A set of struct counts, of the functions that do not match. */
    GArray *matches;    /* uint8_t by function. */
    bool *has_match;    /* By thread. */
    struct pair_map timed_outside, timed_under;
    GMutex lock;
};

static guint hash_counts(const void *key)
{
    const struct counts *counts = key;

    return counts->thread * UINT32_C(0x9e3779b1) + counts->function;
}

static gboolean equal_counts(const void *first, const void *second)
{
    const struct counts *a = first, *b = second;

    return a->thread == b->thread && a->function == b->function;
}

struct under_survey *under_survey_create(struct trace *trace)
{
    struct under_survey *survey = g_new0(struct under_survey, 1);

    survey->trace = trace;
    survey->counts = g_hash_table_new_full(hash_counts, equal_counts, g_free, NULL);
    survey->matches = g_array_new(false, true, sizeof(uint8_t));
    survey->has_match = g_new0(bool, trace->threads->len);
    pair_map_init(&survey->timed_outside);
    pair_map_init(&survey->timed_under);
    return survey;
}

void under_survey_destroy(struct under_survey *survey)
{
    g_hash_table_unref(survey->counts);
    g_array_unref(survey->matches);
    g_free(survey->has_match);
    pair_map_deinit(&survey->timed_outside);
    pair_map_deinit(&survey->timed_under);
    g_free(survey);
}

void under_survey_add_match(struct under_survey *survey, const struct walk *walk, uint32_t function,
                            enum match_kind how)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&survey->lock);

    g_array_set_size(survey->matches, MAX(survey->matches->len, function + 1));
    g_array_index(survey->matches, uint8_t, function) |= how;
    survey->has_match[walk->thread->index] = true;
}

void under_survey_add_batch(struct under_survey *survey, const struct walk *walk,
                            const struct batch *batch)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&survey->lock);
    struct counts wanted = {.thread = walk->thread->index, .function = batch->function};
    struct counts *counts = g_hash_table_lookup(survey->counts, &wanted);

    if (!counts)
        g_hash_table_add(survey->counts, counts = g_memdup2(&wanted, sizeof wanted));
    if (batch->has_spot_check) {
        counts->checked_calls += batch->calls;
        counts->checked_calls_under += walk->top->flags & CALL_UNDER ? batch->calls : 0;
    }
}

void under_survey_add_timed(struct under_survey *survey, const struct pair_map *outside,
                            const struct pair_map *under)
{
    pair_map_add(&survey->timed_outside, outside);
    pair_map_add(&survey->timed_under, under);
}

void under_survey_finish(struct under_survey *survey)
{
    GHashTableIter each;
    void *key;

    for (g_hash_table_iter_init(&each, survey->counts);
         g_hash_table_iter_next(&each, &key, NULL);) {
        struct counts *counts = key;

        counts->timed_calls_under =
            *pair_map_at(&survey->timed_under, counts->thread, counts->function);
        counts->timed_calls =
            counts->timed_calls_under +
            *pair_map_at(&survey->timed_outside, counts->thread, counts->function);
    }
}

double under_survey_find_part(const struct under_survey *survey, const struct thread *thread,
                              uint32_t function, double otherwise)
{
    const struct counts *counts = g_hash_table_lookup(
        survey->counts, &(struct counts){.thread = thread->index, .function = function});

    if (counts && counts->checked_calls > 0)
        return (double)counts->checked_calls_under / (double)counts->checked_calls;
    if (counts && counts->timed_calls > 0)
        return (double)counts->timed_calls_under / (double)counts->timed_calls;
    return otherwise;
}

uint32_t under_survey_find_untimed(const struct under_survey *survey)
{
    struct trace *trace = survey->trace;
    uint32_t first = 0;

    for (uint32_t id = 1; id < survey->matches->len; id++) {
        uint8_t how = g_array_index(survey->matches, uint8_t, id);

        /* Samples also find a timed function just before its entry and after its exit. */
        if ((how & MATCH_UNTIMED || how == MATCH_SAMPLED) &&
            (first == 0 ||
             function_compare(trace, trace_function(trace, id), trace_function(trace, first)) < 0))
            first = id;
    }
    return first;
}

GHashTable *under_survey_list_inexact(const struct under_survey *survey, const struct query *query)
{
    struct trace *trace = survey->trace;
    GHashTable *inexact = g_hash_table_new(NULL, NULL);
    uint32_t end = under_survey_find_untimed(survey) ? trace_function_count(trace) : 0;
    GHashTableIter each;
    void *key;

    for (uint32_t id = 1; id < end; id++) {
        if (!query_matches_under(query, trace, trace_function(trace, id)))
            g_hash_table_add(inexact, GUINT_TO_POINTER(id));
    }
    for (g_hash_table_iter_init(&each, survey->counts);
         g_hash_table_iter_next(&each, &key, NULL);) {
        const struct counts *counts = key;

        if (survey->has_match[counts->thread])
            g_hash_table_add(inexact, GUINT_TO_POINTER(counts->function));
    }
    return inexact;
}

#include "analysis/ranks.h"
#include "common/base/compare.h"

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const int32_t *)a, *(const int32_t *)b);
}

static GArray *list_ranks(const struct trace *trace, const struct query *query)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(int32_t));

    for (guint i = 0; i < trace->threads->len; i++) {
        const struct thread *thread = trace->threads->pdata[i];
        int32_t rank = thread->process->facts.rank;

        if (rank >= 0 && query_selects_thread(query, thread) &&
            g_hash_table_add(seen, GINT_TO_POINTER(rank)))
            g_array_append_val(numbers, rank);
    }
    g_array_sort(numbers, compare_numbers);
    return numbers;
}

/* `mean` holds the sum here. ranks_spread() divides it. */
static void add_rank(struct ranks *ranks, const struct profile *profile, rank_measure *measure,
                     int32_t rank, int32_t first_rank)
{
    guint functions = trace_function_count(profile->trace);
    g_autofree int64_t *values = g_new0(int64_t, functions);
    const struct rank_spread uncalled = {.min_rank = first_rank, .max_rank = first_rank};

    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);

        values[row->function->id] = measure(profile, row);
    }
    while (ranks->spreads->len < functions)
        g_array_append_val(ranks->spreads, uncalled);
    for (guint id = 0; id < functions; id++) {
        struct rank_spread *spread = &g_array_index(ranks->spreads, struct rank_spread, id);

        spread->mean += values[id];
        if (rank == first_rank || values[id] < spread->min) {
            spread->min = values[id];
            spread->min_rank = rank;
        }
        if (values[id] > spread->max) {
            spread->max = values[id];
            spread->max_rank = rank;
        }
    }
}

struct ranks *ranks_create(struct trace *trace, const struct query *query, rank_measure *measure)
{
    g_autoptr(GArray) numbers = list_ranks(trace, query);
    struct ranks *ranks = g_new0(struct ranks, 1);
    struct query one = *query;

    ranks->count = numbers->len;
    ranks->spreads = g_array_new(FALSE, FALSE, sizeof(struct rank_spread));
    one.has_rank = true;
    one.progress = NULL;
    for (guint i = 0; i < numbers->len; i++) {
        one.rank = g_array_index(numbers, int32_t, i);

        g_autoptr(Profile) profile = profile_create(trace, NULL, &one, ROWS_BY_FUNCTION);

        add_rank(ranks, profile, measure, one.rank, g_array_index(numbers, int32_t, 0));
        if (query->progress)
            query->progress((i + 1.0) / numbers->len);
    }
    return ranks;
}

void ranks_destroy(struct ranks *ranks)
{
    g_array_unref(ranks->spreads);
    g_free(ranks);
}

struct rank_spread ranks_spread(const struct ranks *ranks, const struct function *function)
{
    struct rank_spread spread = {0};

    if (function->id < ranks->spreads->len) {
        spread = g_array_index(ranks->spreads, struct rank_spread, function->id);
        spread.mean = (spread.mean + ranks->count / 2) / ranks->count;
    }
    return spread;
}

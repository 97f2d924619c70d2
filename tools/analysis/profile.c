#include "analysis/profile.h"

#include "trace/resolve.h"

/* A worker's sums: by thread if the rows are threads, processes or programs, and else by group. */
struct tally {
    bool is_by_thread;
    GArray *sums;                 /* struct packed_sums */
    GArray *codes;                /* The profile's own. One worker alone is given sampled code. */
    struct packed_sums *by_group; /* Indexed by call->group. By thread, every group is 0. */
    struct counted *counted;      /* A caller is its group. */
};

static GArray *new_sums(void)
{
    GArray *sums = g_array_new(FALSE, TRUE, sizeof(struct packed_sums));

    g_array_set_clear_func(sums, (GDestroyNotify)packed_sums_clear);
    return sums;
}

static struct packed_sums *packed_at(const GArray *sums, guint index)
{
    return &g_array_index(sums, struct packed_sums, index);
}

WALK_INLINE void on_enter(struct walk *walk G_GNUC_UNUSED, struct call *call)
{
    call->tag = 0;
}

/* A call's tag counts the calls that it made. */
WALK_INLINE void on_leave(struct walk *walk, struct call *call)
{
    struct packed_sums *sums = &((struct tally *)walk->state)->by_group[call->group];

    packed_sums_count(sums, walk, call);
    sums->calls_made += call->tag;
    call[-1].tag += !(call->flags & CALL_FROM_SAMPLES);
}

WALK_DEFINE_LOOP(profile_loop, on_enter, on_leave)

static void on_ticked(struct walk *walk, struct call *call, uint64_t user, uint64_t system)
{
    struct profile_sums *sums =
        packed_sums_widen(&((struct tally *)walk->state)->by_group[call->group]);

    sums->user_ticks += user;
    sums->system_ticks += system;
}

static void on_sampled_code(struct walk *walk, struct call *call, struct code_address code,
                            struct duration time)
{
    g_array_append_vals(((struct tally *)walk->state)->codes,
                        &(struct code_time){call->function, code, time}, 1);
}

static void on_counted(struct walk *walk, const struct batch *batch)
{
    struct tally *tally = walk->state;

    /* A thread has the time of its counted calls already. */
    if (tally->is_by_thread)
        profile_sums_add_share(packed_sums_widen(tally->by_group),
                               &(struct counted_share){.calls = batch->calls});
    else
        counted_add_batch(tally->counted, counted_caller(walk->top)->group, walk, batch);
}

static void on_batch_timed(struct walk *walk, const struct batch *batch, struct call *check)
{
    struct tally *tally = walk->state;

    if (!tally->is_by_thread)
        counted_add_spot_check(tally->counted, counted_caller(check - 1)->group, walk, batch,
                               check);
}

static void reserve(struct walk *walk, uint32_t count)
{
    struct tally *tally = walk->state;
    guint first = tally->is_by_thread ? walk->thread->index : 0;

    g_array_set_size(tally->sums, MAX(tally->sums->len, tally->is_by_thread ? first + 1 : count));
    tally->by_group = packed_at(tally->sums, first);
}

static void *create(void *result)
{
    struct tally *tally = g_new0(struct tally, 1);

    tally->is_by_thread = ((struct tally *)result)->is_by_thread;
    tally->codes = ((struct tally *)result)->codes;
    tally->sums = new_sums();
    tally->counted = counted_create();
    return tally;
}

static void merge(void *result, void *state)
{
    GArray *all = ((struct tally *)result)->sums, *part = ((struct tally *)state)->sums;

    g_array_set_size(all, MAX(all->len, part->len));
    for (guint i = 0; i < part->len; i++)
        packed_sums_add(packed_at(all, i), packed_at(part, i));
    counted_merge(((struct tally *)result)->counted, ((struct tally *)state)->counted, NULL);
    counted_destroy(((struct tally *)state)->counted);
    g_array_unref(part);
    g_free(state);
}

static const struct visitor profile_visitor = {WALK_VISIT(profile_loop, on_enter, on_leave),
                                               .reserve = reserve,
                                               .ticked = on_ticked,
                                               .divides = true,
                                               .sampled_code = on_sampled_code,
                                               .counted = on_counted,
                                               .batch_timed = on_batch_timed,
                                               .create = create,
                                               .merge = merge};

static struct counted_room find_room(const void *sums, uint32_t group)
{
    struct profile_sums own = packed_sums_get(packed_at(sums, group));

    return (struct counted_room){own.self, own.total};
}

static void add_counted(const struct tally *tally, struct walk_summary *summary)
{
    GArray *sums = tally->sums;

    for (guint id = 1; id < sums->len; id++) {
        struct profile_sums own = packed_sums_get(packed_at(sums, id));

        counted_add_timed(tally->counted, 0, id, own.calls, own.total);
    }

    g_autoptr(GArray) shares = counted_divide(tally->counted, summary, find_room, sums);

    for (guint i = 0; i < shares->len; i++) {
        const struct counted_share *share = &g_array_index(shares, struct counted_share, i);

        if (share->calls > 0)
            profile_sums_add_share(packed_sums_widen(packed_at(sums, share->group)), share);
        if (share->caller != 0)
            profile_sums_hold_share(packed_sums_widen(packed_at(sums, share->caller)), share);
    }
}

static void add_earlier_calls(struct profile *profile, const struct query *query,
                              const struct thread *first_thread, GArray *sums)
{
    const struct process *process = first_thread->process;
    struct trace *trace = profile->trace;
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < process->earlier_calls->len; i++) {
        struct earlier_calls entry = g_array_index(process->earlier_calls, struct earlier_calls, i);
        struct dwell_origin origin = {.address = entry.address, .epoch = entry.epoch};
        uint32_t id = resolve_function(trace, known, process, &origin);
        const struct function *function = trace_function(trace, id);

        if (function->kind != FUNCTION_INSTRUMENTED || !function->module ||
            !function->module->is_patched ||
            query_visibility(query, trace, function) != VISIBILITY_SHOWN)
            continue;
        if (query->grouping == GROUP_BY_NOTHING)
            id = first_thread->index;
        else if (query->grouping != GROUP_BY_FUNCTION)
            id = group_intern(trace, query_group_name(query, trace, function), id);
        g_array_set_size(sums, MAX(sums->len, id + 1));
        profile_sums_add(packed_sums_widen(packed_at(sums, id)),
                         &(struct profile_sums){.calls = entry.calls,
                                                .estimated_calls = entry.calls,
                                                .earlier_calls = entry.calls});
        profile->summary.has_earlier_calls = true;
    }
}

/* Earlier calls have no time, no thread and no stack. */
static bool takes_earlier_calls(const struct query *query, enum profile_rows rows)
{
    return query->counts_earlier_calls && !query->range.start_ns && !query->range.end_ns &&
           !query->threads && !query->under && rows != ROWS_BY_THREAD;
}

static void add_group_rows(struct profile *profile, const struct query *query, const GArray *sums)
{
    for (guint id = 1; id < sums->len; id++) {
        struct profile_row row = {.sums = packed_sums_get(packed_at(sums, id))};
        const struct function *function = trace_function(profile->trace, id);

        if (profile_sums_are_empty(&row.sums) ||
            (function->kind == FUNCTION_UNWOUND && query->grouping == GROUP_BY_FUNCTION))
            continue;
        if (query->grouping == GROUP_BY_FUNCTION)
            row.function = function;
        else
            row.label = query_group_name(query, profile->trace, function);
        profile_sums_doubt_unsampled(&row.sums, &profile->summary);
        row.sums.has_inexact_calls = row.function ? walk_count_is_inexact(&profile->summary, id)
                                                  : profile->summary.inexact != NULL;
        g_array_append_val(profile->rows, row);
    }
}

static void add_thread_rows(struct profile *profile, const struct query *query,
                            enum profile_rows rows, const GArray *sums)
{
    g_autoptr(GHashTable) places = rows == ROWS_BY_PROGRAM
                                       ? g_hash_table_new(g_str_hash, g_str_equal)
                                       : g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) counted = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < sums->len; i++) {
        const struct thread *thread = profile->trace->threads->pdata[i];
        struct profile_row fresh = {.label = thread->process->name}, *row;
        struct profile_sums own = packed_sums_get(packed_at(sums, i));
        const void *key = fresh.label;
        guint place;

        if (profile_sums_are_empty(&own))
            continue;
        if (rows != ROWS_BY_PROGRAM)
            key = fresh.process = thread->process;
        if (rows == ROWS_BY_THREAD) {
            key = fresh.thread = thread;
            fresh.label = thread->name;
        }
        place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        if (place == 0) {
            place = g_array_append_val(profile->rows, fresh)->len;
            g_hash_table_insert(places, (void *)key, GUINT_TO_POINTER(place));
        }
        row = &g_array_index(profile->rows, struct profile_row, place - 1);
        row->members += g_hash_table_add(counted, thread->process);
        profile_sums_add(&row->sums, &own);
        row->sums.has_inexact_calls = profile->summary.inexact != NULL;
        /* Threads share pools of samples, so self times move between them. Totals are measured. */
        if (profile->summary.is_divided && !query->functions && !query->modules)
            row->sums.self = row->sums.total;
    }
}

struct profile *profile_create(struct trace *trace, const struct run *run,
                               const struct query *query, enum profile_rows rows)
{
    static const enum grouping groupings[] = {
        [ROWS_BY_FUNCTION] = GROUP_BY_FUNCTION, [ROWS_BY_MODULE] = GROUP_BY_MODULE,
        [ROWS_BY_FILE] = GROUP_BY_FILE,         [ROWS_BY_THREAD] = GROUP_BY_NOTHING,
        [ROWS_BY_PROCESS] = GROUP_BY_NOTHING,   [ROWS_BY_PROGRAM] = GROUP_BY_NOTHING};
    g_autoptr(GArray) sums = new_sums();
    struct tally tally = {.is_by_thread = groupings[rows] == GROUP_BY_NOTHING,
                          .sums = sums,
                          .counted = counted_create()};
    struct profile *profile = g_new0(struct profile, 1);
    struct query grouped = *query;
    struct packed_sums all = {0};

    grouped.grouping = groupings[rows];
    profile->trace = trace;
    profile->rows = g_array_new(FALSE, FALSE, sizeof(struct profile_row));
    profile->codes = tally.codes = g_array_new(FALSE, FALSE, sizeof(struct code_time));
    profile->summary = walk_trace(trace, run, &grouped, &profile_visitor, &tally);
    if (!counted_is_empty(tally.counted))
        add_counted(&tally, &profile->summary);
    counted_destroy(tally.counted);
    for (guint i = 0; takes_earlier_calls(query, rows) && i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        if ((!run || process->run == run) && process->threads->len > 0 &&
            query_selects_thread(query, process->threads->pdata[0]))
            add_earlier_calls(profile, &grouped, process->threads->pdata[0], sums);
    }
    for (guint i = 0; i < sums->len; i++)
        packed_sums_add(&all, packed_at(sums, i));
    profile->all = packed_sums_get(&all);
    packed_sums_clear(&all);
    if (tally.is_by_thread)
        add_thread_rows(profile, query, rows, sums);
    else
        add_group_rows(profile, &grouped, sums);
    return profile;
}

void profile_destroy(struct profile *profile)
{
    g_array_unref(profile->codes);
    g_array_unref(profile->rows);
    g_free(profile);
}

const char *profile_row_name(const struct profile *profile, const struct profile_row *row)
{
    return row->function ? function_name(profile->trace, row->function) : row->label;
}

int64_t profile_row_system_ns(const struct profile *profile, const struct profile_row *row)
{
    const struct profile_sums *ticked =
        row->sums.user_ticks + row->sums.system_ticks > 0 ? &row->sums : &profile->all;
    double ticks = (double)(ticked->user_ticks + ticked->system_ticks);

    return (int64_t)((double)duration_cpu_ns(row->sums.self) * (double)ticked->system_ticks /
                     MAX(ticks, 1));
}

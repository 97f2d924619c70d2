#include "analysis/profile.h"

#include "trace/resolve.h"

/* A worker's sums: by thread if the rows are threads, processes or programs, and else by group. */
struct tally {
    bool is_by_thread;
    GArray *sums;
    GArray *codes;                 /* The profile's own. One worker alone is given sampled code. */
    struct profile_sums *by_group; /* Indexed by call->group. By thread, every group is 0. */
    struct counted *counted;       /* A caller is its group. */
};

void profile_sums_add(struct profile_sums *sums, const struct profile_sums *more)
{
    sums->calls += more->calls;
    sums->calls_made += more->calls_made;
    sums->estimated_calls += more->estimated_calls;
    sums->earlier_calls += more->earlier_calls;
    duration_add(&sums->self, more->self);
    duration_add(&sums->total, more->total);
    sums->idle_self_ns += more->idle_self_ns;
    sums->idle_total_ns += more->idle_total_ns;
    sums->inherited_ns += more->inherited_ns;
    sums->user_ticks += more->user_ticks;
    sums->system_ticks += more->system_ticks;
    counted_sums_add(&sums->counted, &more->counted);
    sums->seen |= more->seen;
    sums->has_inexact_calls |= more->has_inexact_calls;
}

void profile_sums_add_share(struct profile_sums *sums, const struct counted_share *share)
{
    struct profile_sums more = {.calls = share->calls,
                                .estimated_calls = share->calls,
                                .self.cpu_error_ps = share->self_error_ps,
                                .total = share->total};

    counted_sums_add_own(&more.counted, share);
    more.self = counted_self(more.self, &more.counted);
    profile_sums_add(sums, &more);
}

void profile_sums_hold_share(struct profile_sums *sums, const struct counted_share *share)
{
    int64_t before_ns = sums->counted.held_most_ns;

    counted_sums_add_held(&sums->counted, share, sums->self);
    sums->self.cpu_error_ps += (sums->counted.held_most_ns - before_ns) * 1000;
}

/* The error is at most `room_ns`. */
static void doubt_unsampled(struct duration *time, const struct walk_summary *summary,
                            int64_t room_ns)
{
    double deviation_ns = (double)MAX(room_ns, 0) / DURATION_DEVIATIONS;

    if (summary->samples > 0)
        deviation_ns = fmin(deviation_ns, (double)summary->sampled_ns / (double)summary->samples);
    if (!duration_is_sampled(*time))
        time->variance_us2 = duration_variance_us2(deviation_ns * deviation_ns);
}

void profile_sums_doubt_unsampled(struct profile_sums *sums, const struct walk_summary *summary)
{
    if (!summary->is_divided)
        return;
    if (sums->counted.calls > 0 || profile_sums_lack_calls(sums)) {
        doubt_unsampled(&sums->self, summary, summary->cpu_ns - duration_cpu_ns(sums->self));
        doubt_unsampled(&sums->total, summary, summary->cpu_ns - duration_cpu_ns(sums->total));
    } else if (sums->counted.has_callees) {
        doubt_unsampled(&sums->self, summary, duration_cpu_ns(sums->self));
    }
}

void profile_sums_count_slowly(struct profile_sums *sums, const struct walk *walk,
                               const struct call *call)
{
    struct duration total = {0};

    if (call->flags & CALL_INHERITED) {
        total = call_inherited_total(walk, call);
        sums->inherited_ns += total.wall_ns;
    } else if (call->flags & CALL_OUTERMOST) {
        total = call_total(walk, call);
    }
    sums->calls += (call->flags & CALL_NEW) != 0;
    sums->seen |= call_seen(call);
    sums->estimated_calls += (call->flags & CALL_ESTIMATED) != 0;
    duration_add(&sums->self, call->self);
    duration_add(&sums->total, total);
    if (walk->is_idle) {
        sums->idle_self_ns += call->self.wait_ns;
        sums->idle_total_ns += total.wait_ns;
    }
}

static inline void on_enter(struct walk *walk G_GNUC_UNUSED, struct call *call)
{
    call->tag = 0;
}

/* A call's tag counts the calls that it made. */
static inline void on_leave(struct walk *walk, struct call *call)
{
    struct profile_sums *sums = &((struct tally *)walk->state)->by_group[call->group];

    profile_sums_count(sums, walk, call);
    sums->calls_made += call->tag;
    call[-1].tag += !(call->flags & CALL_FROM_SAMPLES);
}

WALK_DEFINE_LOOP(profile_loop, on_enter, on_leave)

static void on_ticked(struct walk *walk, struct call *call, uint64_t user, uint64_t system)
{
    struct profile_sums *sums = &((struct tally *)walk->state)->by_group[call->group];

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
        profile_sums_add_share(tally->by_group, &(struct counted_share){.calls = batch->calls});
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
    tally->by_group = &g_array_index(tally->sums, struct profile_sums, first);
}

static void *create(void *result)
{
    struct tally *tally = g_new0(struct tally, 1);

    tally->is_by_thread = ((struct tally *)result)->is_by_thread;
    tally->codes = ((struct tally *)result)->codes;
    tally->sums = g_array_new(FALSE, TRUE, sizeof(struct profile_sums));
    tally->counted = counted_create();
    return tally;
}

static void merge(void *result, void *state)
{
    GArray *all = ((struct tally *)result)->sums, *part = ((struct tally *)state)->sums;

    g_array_set_size(all, MAX(all->len, part->len));
    for (guint i = 0; i < part->len; i++)
        profile_sums_add(&g_array_index(all, struct profile_sums, i),
                         &g_array_index(part, struct profile_sums, i));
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
    const struct profile_sums *own = (const struct profile_sums *)sums + group;

    return (struct counted_room){own->self, own->total};
}

static void add_counted(const struct tally *tally, struct walk_summary *summary)
{
    struct profile_sums *sums = (void *)tally->sums->data;

    for (guint id = 1; id < tally->sums->len; id++)
        counted_add_timed(tally->counted, 0, id, sums[id].calls, sums[id].total);

    g_autoptr(GArray) shares = counted_divide(tally->counted, summary, find_room, sums);

    for (guint i = 0; i < shares->len; i++) {
        const struct counted_share *share = &g_array_index(shares, struct counted_share, i);

        if (share->calls > 0)
            profile_sums_add_share(&sums[share->group], share);
        if (share->caller != 0)
            profile_sums_hold_share(&sums[share->caller], share);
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
        profile_sums_add(&g_array_index(sums, struct profile_sums, id),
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
        struct profile_row row = {.sums = g_array_index(sums, struct profile_sums, id)};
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
        const void *key = fresh.label;
        guint place;

        if (profile_sums_are_empty(&g_array_index(sums, struct profile_sums, i)))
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
        profile_sums_add(&row->sums, &g_array_index(sums, struct profile_sums, i));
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
    g_autoptr(GArray) sums = g_array_new(FALSE, TRUE, sizeof(struct profile_sums));
    struct tally tally = {.is_by_thread = groupings[rows] == GROUP_BY_NOTHING,
                          .sums = sums,
                          .counted = counted_create()};
    struct profile *profile = g_new0(struct profile, 1);
    struct query grouped = *query;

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
        profile_sums_add(&profile->all, &g_array_index(sums, struct profile_sums, i));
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

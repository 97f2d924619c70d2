#include "output/calls_table.h"

#include "analysis/calls/calls_list.h"
#include "analysis/calls/calls_stack.h"
#include "analysis/compare.h"
#include "output/cells.h"
#include "output/notices.h"
#include "output/profile_json.h"

enum { BAR_WIDTH = 40, CALLEES_SHOWN = 5, STACK_END_SHOWN = 6 };

/* A histogram whose buckets double in width, with no empty buckets at either end. */
static GArray *coarse_histogram(const struct function_durations *sums)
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

static int compare_callees(const void *a, const void *b, void *trace)
{
    const struct callee_time *left = a, *right = b;
    int order = COMPARE(right->total.wall_ns, left->total.wall_ns);

    return order != 0 ? order : compare_function_ids(trace, left->function, right->function);
}

static GArray *sorted_callees(struct trace *trace, const struct whole_call *call)
{
    GArray *callees = g_array_new(false, false, sizeof(struct callee_time));

    g_array_append_vals(callees, call->callees.items, call->callees.count);
    g_array_sort_with_data(callees, compare_callees, trace);
    return callees;
}

static const char *name_of(struct trace *trace, uint32_t function)
{
    return function_name(trace, trace_function(trace, function));
}

/* Whether the call ended within the part of the trace that was read. */
static bool is_finished(const struct whole_call *call)
{
    return (call->flags & (CALL_ENDED | CALL_UNFINISHED)) == CALL_ENDED;
}

static void write_clock_row(struct table *table, const char *clock,
                            const struct function_durations *sums)
{
    table_text(table, clock);
    for (int i = 0; i < PERCENTILE_COUNT; i++) {
        cell_mark_doubt(table, durations_sum(sums));
        table_integer(table, durations_percentile_ns(sums, percentiles[i].fraction));
    }
    cell_mark_doubt(table, durations_sum(sums));
    table_integer(table, sums->sum_ns / (int64_t)sums->calls);
}

static void note_untimed(struct table *table, const struct function *function, uint64_t calls)
{
    struct short_text count = text_count((int64_t)calls);
    g_autofree char *option = notices_time_option(function);

    if (!function->module || !function->module->is_patched)
        table_note(table, "%s of them were only counted, under --throttle, and are not below.",
                   count.text);
    else if (option)
        table_note(table,
                   "%s of them were only counted, and are not below. The rest may not be "
                   "typical; to time all, record with %s.",
                   count.text, option);
    else
        table_note(table, "%s of them could only be counted; 'dwell info' says why.", count.text);
}

static void write_percentiles(FILE *stream, const struct call_statistics *statistics, uint32_t id)
{
    const struct function_durations *wall = durations_of(statistics->wall, id);
    g_autoptr(Table) table = table_create(stream, FORMAT_TABLE);
    g_autofree char *title =
        function_describe(statistics->trace, trace_function(statistics->trace, id));

    table_note(table, "%s: %s", title, text_calls(wall->calls + wall->untimed_calls).text);
    if (wall->untimed_calls > 0)
        note_untimed(table, trace_function(statistics->trace, id), wall->untimed_calls);
    table_column(table, NULL, "Clock", COLUMN_TEXT);
    for (int i = 0; i < PERCENTILE_COUNT; i++)
        table_column(table, NULL, percentiles[i].title, COLUMN_DURATION);
    table_column(table, NULL, "Mean", COLUMN_DURATION);
    if (wall->calls > 0)
        write_clock_row(table, "wall", wall);
    if (wall->calls > 0 && statistics->cpu)
        write_clock_row(table, "CPU", durations_of(statistics->cpu, id));
    if (table_has_mark(table, MARK_DOUBTFUL))
        table_note(
            table, "The mean can be %s away from that of the untraced program.",
            text_duration(duration_error_ns(durations_sum(wall)) / (int64_t)MAX(wall->calls, 1))
                .text);
    notices_explain_marks(table, statistics->trace, false);
    table_finish(table);
}

static void write_histogram(FILE *stream, const struct function_durations *sums, bool by_cpu)
{
    g_autoptr(Table) table = table_create(stream, FORMAT_TABLE);
    g_autoptr(GArray) histogram = coarse_histogram(sums);
    const struct duration_bucket *buckets = (const void *)histogram->data;
    uint64_t most = 1;

    for (guint i = 0; i < histogram->len; i++)
        most = MAX(most, buckets[i].calls);
    table_column(table, NULL, by_cpu ? "CPU from" : "Wall from", COLUMN_DURATION);
    table_column(table, NULL, "Below", COLUMN_DURATION);
    table_column(table, NULL, "Calls", COLUMN_COUNT);
    table_column(table, NULL, "", COLUMN_TEXT);
    for (guint i = 0; i < histogram->len; i++) {
        g_autofree char *bar = g_strnfill((buckets[i].calls * BAR_WIDTH + most - 1) / most, '#');

        table_integer(table, buckets[i].low_ns);
        table_integer(table, buckets[i].high_ns + 1);
        table_integer(table, (int64_t)buckets[i].calls);
        table_text(table, bar);
    }
    table_finish(table);
}

static char *describe_stack(struct trace *trace, const struct query *query,
                            const struct whole_call *call)
{
    g_autoptr(GArray) stack = calls_find_stack(trace, query, call);
    GString *text = g_string_new("stack: ");

    for (guint i = 0; i < stack->len; i++) {
        if (i == STACK_END_SHOWN && stack->len > 2 * STACK_END_SHOWN + 1) {
            i = stack->len - STACK_END_SHOWN;
            g_string_append_printf(text, "(%s more) > ", text_count(i - STACK_END_SHOWN).text);
        }
        g_string_append_printf(text, "%s > ", name_of(trace, g_array_index(stack, uint32_t, i)));
    }
    return g_string_free(g_string_append(text, name_of(trace, call->function)), false);
}

static void write_part(struct table *table, const struct trace *trace, struct duration time,
                       const char *label, uint64_t calls)
{
    g_autofree char *text = calls > 0 ? g_strdup_printf("  %s, %s", label, text_calls(calls).text)
                                      : g_strdup_printf("  %s", label);

    cells_duration(table, trace, time);
    table_text(table, text);
}

static void write_slow_call(struct table *table, struct trace *trace, const struct query *query,
                            const struct whole_call *call)
{
    g_autofree char *thread = thread_describe(call->thread);
    g_autofree char *stack = describe_stack(trace, query, call);
    g_autofree char *title =
        g_strdup_printf("at %.9fs in thread %s%s", (double)call->span.start_ns / 1e9, thread,
                        is_finished(call) ? "" : ", unfinished");
    g_autoptr(GArray) callees = sorted_callees(trace, call);
    struct callee_time rest = {0};

    cells_duration(table, trace, call->total);
    table_decorate(table, STYLE_BOLD, 0);
    table_text(table, title);
    cells_blank(table, 2);
    table_text(table, stack);
    write_part(table, trace, call->self, "its own code", 0);
    for (guint i = 0; i < callees->len; i++) {
        const struct callee_time *callee = &g_array_index(callees, struct callee_time, i);

        if (i < CALLEES_SHOWN) {
            write_part(table, trace, callee->total, name_of(trace, callee->function),
                       callee->calls);
        } else {
            rest.calls += callee->calls;
            duration_add(&rest.total, callee->total);
        }
    }
    if (callees->len > CALLEES_SHOWN)
        write_part(table, trace, rest.total, "other functions", rest.calls);
}

static void write_slowest(FILE *stream, struct trace *trace, const struct query *query,
                          const GArray *slowest)
{
    g_autoptr(Table) table = table_create(stream, FORMAT_TABLE);

    table_column(table, NULL, "Wall", COLUMN_DURATION);
    column_cpu(table, trace, NULL, "CPU");
    table_column(table, NULL, "Slowest calls", COLUMN_TEXT);
    for (guint i = 0; i < slowest->len; i++) {
        if (i > 0)
            cells_blank(table, 3);
        write_slow_call(table, trace, query, &g_array_index(slowest, struct whole_call, i));
    }
    table_finish(table);
}

void calls_write_text(FILE *stream, const struct call_statistics *statistics,
                      const struct query *query)
{
    for (guint i = 0; i < statistics->functions->len; i++) {
        uint32_t id = g_array_index(statistics->functions, uint32_t, i);
        const struct function_durations *ranked = durations_of(statistics->ranked, id);

        fputs(i > 0 ? "\n" : "", stream);
        write_percentiles(stream, statistics, id);
        if (ranked->calls > 0) {
            fputc('\n', stream);
            write_histogram(stream, ranked, statistics->ranked == statistics->cpu);
        }
        if (ranked->slowest) {
            fputc('\n', stream);
            write_slowest(stream, statistics->trace, query, ranked->slowest);
        }
    }
}

static json_object *clock_json(const struct durations *durations, uint32_t id)
{
    const struct function_durations *sums = durations ? durations_of(durations, id) : NULL;

    if (!sums || sums->calls == 0)
        return NULL;

    json_object *object = json_object_new_object();
    g_autoptr(GArray) histogram = coarse_histogram(sums);

    for (int i = 0; i < PERCENTILE_COUNT; i++)
        json_add_integer(object, percentiles[i].key,
                         durations_percentile_ns(sums, percentiles[i].fraction));
    json_add_integer(object, "sum_ns", sums->sum_ns);
    json_add_integer(object, "sum_error_ns", duration_error_ns(durations_sum(sums)));

    json_object *buckets = json_add_list(object, "histogram");
    for (guint i = 0; i < histogram->len; i++) {
        const struct duration_bucket *bucket = &g_array_index(histogram, struct duration_bucket, i);
        json_object *item = json_object_new_object();

        json_add_integer(item, "from_ns", bucket->low_ns);
        json_add_integer(item, "below_ns", bucket->high_ns + 1);
        json_add_integer(item, "calls", (int64_t)bucket->calls);
        json_object_array_add(buckets, item);
    }
    return object;
}

static json_object *slow_call_json(struct trace *trace, const struct query *query,
                                   const struct whole_call *call)
{
    json_object *object = json_object_new_object();
    g_autoptr(GArray) stack = calls_find_stack(trace, query, call);
    g_autoptr(GArray) callees = sorted_callees(trace, call);

    json_add_integer(object, "start_ns", call->span.start_ns);
    json_add_integer(object, "thread", call->thread->tid);
    json_add_integer(object, "process", call->thread->process->facts.pid);
    duration_add_json(object, trace, "", call->total);
    duration_add_json(object, trace, "_self", call->self);
    json_add_integer(object, "error_ns", duration_error_ns(call->self));
    json_add_integer(object, "total_error_ns", duration_error_ns(call->total));
    json_add_boolean(object, "finished", is_finished(call));

    json_object *frames = json_add_list(object, "stack"), *parts = json_add_list(object, "callees");
    g_array_append_val(stack, call->function);
    for (guint i = 0; i < stack->len; i++)
        json_object_array_add(frames, text_json(name_of(trace, g_array_index(stack, uint32_t, i))));
    for (guint i = 0; i < callees->len; i++) {
        const struct callee_time *callee = &g_array_index(callees, struct callee_time, i);
        json_object *part = json_object_new_object();

        json_add_text(part, "name", name_of(trace, callee->function));
        json_add_integer(part, "calls", (int64_t)callee->calls);
        duration_add_json(part, trace, "", callee->total);
        json_add_integer(part, "total_error_ns", duration_error_ns(callee->total));
        json_object_array_add(parts, part);
    }
    return object;
}

void calls_write_json(FILE *stream, const struct call_statistics *statistics,
                      const struct query *query)
{
    struct trace *trace = statistics->trace;
    g_autoptr(Table) table = table_create(stream, FORMAT_JSON);

    table_fields(table, summary_json(trace, &statistics->ranked->summary));
    for (guint i = 0; i < statistics->functions->len; i++) {
        uint32_t id = g_array_index(statistics->functions, uint32_t, i);
        const struct function_durations *sums = durations_of(statistics->ranked, id);
        json_object *row = json_object_new_object();

        function_add_json(row, trace, trace_function(trace, id));
        json_add_integer(row, "calls", (int64_t)(sums->calls + sums->untimed_calls));
        json_add_integer(row, "untimed_calls", (int64_t)sums->untimed_calls);
        json_add_integer(row, "total_error_ns",
                         duration_error_ns(durations_sum(durations_of(statistics->wall, id))));
        json_object_object_add(row, "wall", clock_json(statistics->wall, id));
        json_object_object_add(row, "cpu", clock_json(statistics->cpu, id));

        json_object *slowest = json_add_list(row, "slowest");
        for (guint rank = 0; sums->slowest && rank < sums->slowest->len; rank++)
            json_object_array_add(
                slowest, slow_call_json(trace, query,
                                        &g_array_index(sums->slowest, struct whole_call, rank)));
        table_json_row(table, row);
    }
    table_finish(table);
}

struct listing {
    struct table *table;
    struct trace *trace;
    bool has_rows;
};

static void list_call(void *context, struct whole_call *call)
{
    struct listing *listing = context;
    struct table *table = listing->table;

    listing->has_rows = true;
    table_integer(table, call->span.start_ns);
    table_integer(table, call->thread->tid);
    if (call->flags & CALL_ESTIMATED) {
        cells_null(table, 4);
    } else {
        cells_duration(table, listing->trace, call->total);
        cells_duration(table, listing->trace, call->self);
    }
    table_integer(table, call->thread->process->facts.pid);
    table_integer(table, is_finished(call));
    table_text(table, name_of(listing->trace, call->function));
    if (call->flags & CALL_ESTIMATED)
        cells_null(table, ERROR_COLUMNS);
    else
        cells_errors(table, listing->trace, call->self, call->total);
    whole_call_clear(call);
}

bool calls_write_csv(FILE *stream, struct trace *trace, const struct query *query,
                     const char *pattern)
{
    g_autoptr(Table) table = table_create(stream, FORMAT_CSV);
    struct listing listing = {table, trace, false};

    table_column(table, "start_ns", NULL, COLUMN_DURATION);
    table_column(table, "thread", NULL, COLUMN_ID);
    table_column(table, "wall_ns", NULL, COLUMN_DURATION);
    table_column(table, "cpu_ns", NULL, COLUMN_DURATION);
    table_column(table, "wall_self_ns", NULL, COLUMN_DURATION);
    table_column(table, "cpu_self_ns", NULL, COLUMN_DURATION);
    table_column(table, "process", NULL, COLUMN_ID);
    table_column(table, "finished", NULL, COLUMN_BOOLEAN);
    table_column(table, "name", NULL, COLUMN_TEXT);
    columns_errors(table);
    calls_list(trace, query, pattern, list_call, &listing);
    if (listing.has_rows)
        table_finish(table);
    return listing.has_rows;
}

#include "output/calls/text.h"

#include "output/calls/slow_call.h"
#include "output/cells.h"
#include "output/notices.h"

enum { BAR_WIDTH = 40 };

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
        table_note(table,
                   "%s of them could only be counted, even with --time; 'dwell info' says why.",
                   count.text);
}

static void write_percentiles(FILE *stream, const struct call_statistics *statistics, uint32_t id)
{
    const struct function_durations *wall = durations_of(statistics->wall, id);
    g_autoptr(Table) table = table_create(stream, FORMAT_TABLE);
    g_autofree char *title =
        function_describe(statistics->trace, trace_function(statistics->trace, id));

    table_note(table, "%s: %s", title,
               notices_text_calls(wall->calls + wall->untimed_calls,
                                  walk_count_is_inexact(&statistics->wall->summary, id))
                   .text);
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

/* The scale is logarithmic, so that a few slow calls can be seen beside a million quick ones. */
static size_t bar_width(uint64_t calls, uint64_t most)
{
    return (size_t)ceil(BAR_WIDTH * log1p((double)calls) / log1p((double)most) - 1e-9);
}

static void write_histogram(FILE *stream, const struct function_durations *sums, bool by_cpu)
{
    g_autoptr(Table) table = table_create(stream, FORMAT_TABLE);
    g_autoptr(GArray) histogram = durations_histogram(sums);
    const struct duration_bucket *buckets = (const void *)histogram->data;
    uint64_t most = 1;

    for (guint i = 0; i < histogram->len; i++)
        most = MAX(most, buckets[i].calls);
    table_column(table, NULL, by_cpu ? "CPU from" : "Wall from", COLUMN_DURATION);
    table_column(table, NULL, "Below", COLUMN_DURATION);
    table_column(table, NULL, "Calls", COLUMN_COUNT);
    table_column(table, NULL, "Log scale", COLUMN_TEXT);
    for (guint i = 0; i < histogram->len; i++) {
        g_autofree char *bar = g_strnfill(bar_width(buckets[i].calls, most), '#');

        table_integer(table, buckets[i].low_ns);
        table_integer(table, buckets[i].high_ns + 1);
        table_integer(table, (int64_t)buckets[i].calls);
        table_text(table, bar);
    }
    table_finish(table);
}

void calls_write_text(FILE *stream, const struct call_statistics *statistics,
                      const struct invocation *invocation)
{
    for (guint i = 0; i < statistics->functions->len; i++) {
        uint32_t id = g_array_index(statistics->functions, uint32_t, i);
        const struct function_durations *ranked = durations_of(statistics->ranked, id);

        fputs(i > 0 ? "\n" : "", stream);
        write_percentiles(stream, statistics, id);
        if (ranked->calls > 0) {
            fputc('\n', stream);
            write_histogram(stream, ranked, statistics->by_cpu);
        }
        if (ranked->slowest)
            slow_calls_write(stream, statistics, invocation, ranked->slowest);
    }
}

#include "output/cells.h"

#include "output/notices.h"
#include "trace/thread_entry.h"

const struct percentile percentiles[] = {
    {"min_ns", "Min", 0, true},    {"median_ns", "Median", 0.5, true}, {"p90_ns", "p90", 0.9, true},
    {"p99_ns", "p99", 0.99, true}, {"p999_ns", "p99.9", 0.999, false}, {"max_ns", "Max", 1, true},
};

void column_wall(struct table *table, const struct trace *trace, const char *key, const char *title,
                 unsigned type)
{
    table_column(table, key, trace_has_wall_time(trace) ? title : NULL, type);
}

void column_cpu(struct table *table, const struct trace *trace, const char *key, const char *title)
{
    table_column(table, key, trace_has_cpu_time(trace) ? title : NULL, COLUMN_DURATION);
}

void cell_integer(struct table *table, int64_t value, bool is_known)
{
    if (is_known)
        table_integer(table, value);
    else
        table_null(table);
}

void cell_mark(struct table *table, char mark)
{
    if (mark)
        table_decorate(table, STYLE_YELLOW, mark);
}

void cell_mark_doubt(struct table *table, struct duration duration)
{
    if (duration_is_doubtful(duration))
        table_decorate(table, STYLE_YELLOW, MARK_DOUBTFUL);
}

/* `duration` is the self time or the total of `sums`. */
static void cells_time_of_sums(struct table *table, const struct trace *trace,
                               const struct profile_sums *sums, bool is_self,
                               struct duration duration)
{
    cell_mark(table, notices_mark_time(sums, is_self, duration));
    cell_integer(table, duration.wall_ns, trace_has_wall_time(trace));
    if (notices_cpu_time_is_coarse(trace, duration_cpu_ns(duration)))
        cell_mark(table, MARK_FEW_TICKS);
    cell_mark(table, notices_mark_time(sums, is_self, duration_cpu(duration)));
    cell_integer(table, duration_cpu_ns(duration), trace_has_cpu_time(trace));
}

void cells_duration(struct table *table, const struct trace *trace, struct duration duration)
{
    cells_time_of_sums(table, trace, &(struct profile_sums){0}, false, duration);
}

void cell_share(struct table *table, int64_t time_ns, int64_t idle_ns, int64_t base_ns)
{
    if (idle_ns > 0)
        table_decorate(table, STYLE_DIM, MARK_IDLE);
    table_real(table, (double)(time_ns - idle_ns) / (double)base_ns);
}

void cell_share_error(struct table *table, const struct walk_summary *summary, struct duration time,
                      int64_t base_ns)
{
    table_decorate(table, STYLE_DIM, 0);
    table_real(table, walk_share_error(summary, time, base_ns));
}

void columns_errors(struct table *table)
{
    table_column(table, "error_ns", NULL, COLUMN_DURATION);
    table_column(table, "total_error_ns", NULL, COLUMN_DURATION);
}

void cells_errors(struct table *table, const struct trace *trace, struct duration self,
                  struct duration total)
{
    cell_integer(table, duration_error_ns(self), trace_has_wall_time(trace));
    cell_integer(table, duration_error_ns(total), trace_has_wall_time(trace));
}

void cells_null(struct table *table, int count)
{
    while (count-- > 0)
        table_null(table);
}

void cells_blank(struct table *table, int count)
{
    while (count-- > 0)
        table_text(table, "");
}

void columns_sums(struct table *table, const struct trace *trace,
                  const struct walk_summary *summary)
{
    column_wall(table, trace, "share", "Share", COLUMN_PERCENT);
    table_column(table, NULL, summary->is_divided ? SHARE_ERROR_TITLE : NULL, COLUMN_PERCENT);
    column_wall(table, trace, "wall_total_ns", "Total", COLUMN_DURATION);
    column_cpu(table, trace, "cpu_total_ns", "Total CPU");
    column_wall(table, trace, "wall_self_ns", "Self", COLUMN_DURATION);
    column_cpu(table, trace, "cpu_self_ns", "Self CPU");
    table_column(table, "calls", "Calls", COLUMN_COUNT);
}

void cells_sums(struct table *table, const struct trace *trace, const struct walk_summary *summary,
                const struct profile_sums *sums)
{
    if (!sums) {
        cells_null(table, SUMS_COLUMNS);
        return;
    }
    if (trace_has_wall_time(trace))
        cell_share(table, sums->total.wall_ns, sums->idle_total_ns, summary->share_base_ns);
    else
        table_null(table);
    cell_share_error(table, summary, sums->total, summary->share_base_ns);
    cells_time_of_sums(table, trace, sums, false, sums->total);
    cells_time_of_sums(table, trace, sums, true, sums->self);
    cell_mark(table, notices_mark_calls(sums));
    cell_integer(table, (int64_t)sums->calls, !profile_sums_lack_calls(sums));
    if (profile_sums_lack_blocking(sums))
        table_add_mark(table, MARK_ONLY_SAMPLED);
}

void cells_sums_errors(struct table *table, const struct trace *trace,
                       const struct profile_sums *sums)
{
    if (sums)
        cells_errors(table, trace, sums->self, sums->total);
    else
        cells_null(table, ERROR_COLUMNS);
}

void columns_sampled(struct table *table)
{
    table_column(table, "self_sampled", NULL, COLUMN_BOOLEAN);
    table_column(table, "total_sampled", NULL, COLUMN_BOOLEAN);
    table_column(table, "calls_exact", NULL, COLUMN_BOOLEAN);
}

void cells_sampled(struct table *table, const struct profile_sums *sums)
{
    table_integer(table, sums && profile_sums_is_sampled(sums, sums->self));
    table_integer(table, sums && profile_sums_is_sampled(sums, sums->total));
    table_integer(table, sums && profile_sums_has_exact_calls(sums));
}

void columns_function(struct table *table)
{
    table_column(table, "name", NULL, COLUMN_TEXT);
    table_column(table, "symbol", NULL, COLUMN_TEXT);
    table_column(table, "module", NULL, COLUMN_TEXT);
}

void cells_function(struct table *table, struct trace *trace, const struct function *function)
{
    table_text(table, function_name(trace, function));
    table_text(table, function->symbol);
    table_text(table, function->module_name);
}

char *function_describe(struct trace *trace, const struct function *function)
{
    const char *name = function_name(trace, function);
    struct source_line source = function_source(trace, function);

    if (!source.file)
        return g_strdup_printf("%s (%s)", name, function->module_name);

    g_autofree char *file = g_path_get_basename(source.file);
    return g_strdup_printf("%s (%s, %s:%d)", name, function->module_name, file, source.line);
}

char *thread_label(const struct thread *thread)
{
    const char *name = *thread->name ? thread->name : thread->process->name;
    const char *entry = thread_entry(thread);

    if (!entry || g_str_equal(entry, name) || g_str_equal(entry, "main"))
        return g_strdup(name);
    return g_strdup_printf("%s: %s", name, entry);
}

char *thread_describe(const struct thread *thread)
{
    g_autofree char *label = thread_label(thread);

    return g_strdup_printf("%s (%u)", label, thread->tid);
}

char *indented_label(const char *name, uint32_t depth)
{
    int indent = (int)((depth - 1) % INDENT_LEVELS) * INDENT_WIDTH;

    if (depth > INDENT_LEVELS)
        return g_strdup_printf("%*s[%u] %s", indent, "", depth, name);
    return g_strdup_printf("%*s%s", indent, "", name);
}

const char *untimed_mark(const struct function *function)
{
    return function->kind == FUNCTION_UNWOUND ? " (untimed)" : "";
}

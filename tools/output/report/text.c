#include "output/report/text.h"

#include "common/base/compare.h"
#include "output/notices.h"
#include "output/report/names.h"
#include "trace/thread_entry.h"

#include <string.h>

enum {
    /* With fewer kernel ticks, the standard error of the split into user and system time can
     * exceed 10 percentage points. */
    TICKS_TRUSTED = 25,
    /* Roughly the width of the numeric columns when Total CPU is among them. */
    NUMBERS_WIDTH = 78,
    TOTAL_CPU_WIDTH = 11,
    SHARE_ERROR_WIDTH = 6,
    IDLE_PLACES_NAMED = 3,
    /* A counted function is named above the table if it surely has this part of the CPU time. */
    COUNTED_NAMED_DIVISOR = 20,
    COUNTED_NAMED = 3,
};

struct layout {
    const struct report *report;
    struct table *table;
    GPtrArray *names;
    bool shows[MEASURE_COLUMNS], shows_share, shows_module, shows_host, shows_rank, shows_pid;
    enum measure share_of; /* The column that Share follows and refers to. */
    bool has_tags, has_columns;
};

static void count_things(GString *line, int64_t count, const char *singular, const char *plural)
{
    g_autofree char *quantity = text_quantity(count, singular, plural);

    g_string_append_printf(line, ", %s", quantity);
}

/* The cost of counting is given once it is this part of the CPU time. */
enum { COUNTING_DIVISOR = 20 };

void report_write_heading(const struct report *report, struct table *table)
{
    const struct profile *profile = report->profile;
    const struct walk_summary *summary = &profile->summary;
    g_autoptr(GString) line = g_string_new(NULL);

    if (summary->is_under && trace_has_wall_time(profile->trace)) {
        g_autofree char *patterns = g_strjoinv(" or ", report->query->under);
        g_autofree char *printable = text_printable(patterns);

        g_string_printf(line, "%s under %s in ", text_duration(summary->share_base_ns).text,
                        printable);
    }
    g_string_append_printf(line, "%s elapsed", text_duration(summary->elapsed_ns).text);
    count_things(line, (int64_t)profile->all.calls, "call", "calls");
    if (summary->inexact && profile->all.calls > 0)
        g_string_append_c(line, MARK_ESTIMATED);
    if (summary->samples > 0)
        count_things(line, (int64_t)summary->samples, "sample", "samples");
    count_things(line, summary->threads, "thread", "threads");
    if (summary->processes > 1)
        count_things(line, summary->processes, "process", "processes");
    if (summary->runs > 1)
        count_things(line, summary->runs, "run", "runs");
    if (!trace_has_wall_time(profile->trace))
        g_string_append(line, ". No times were recorded");
    else if (report->query->raw)
        g_string_append(line, ". Times include the tracer's own cost");
    else
        g_string_append_printf(line, ". The tracer's own %s is taken out",
                               text_duration(summary->overhead_ns).text);
    if (trace_has_wall_time(profile->trace) && !report->query->raw &&
        summary->counting_ns > summary->cpu_ns / COUNTING_DIVISOR)
        g_string_append_printf(line, "; counting added about %s, which is still in these times",
                               text_duration(summary->counting_ns).text);
    table_note(table, "%s.", line->str);
    if (report->ranks)
        table_note(table, "Each row is --sort %s over %u ranks.", measure_names[report->sort],
                   report->ranks->count);
    else if (summary->threads - summary->idle_threads > summary->runs && !summary->is_under &&
             report->rows != ROWS_BY_THREAD && trace_has_wall_time(profile->trace))
        table_note(table, "Times are summed over threads, so shares can pass 100%%.%s",
                   report->sort == MEASURE_SELF && trace_has_cpu_time(profile->trace)
                       ? " --sort cpu leaves waiting out."
                       : "");
}

/* Shows the Module, Host, Rank and PID columns where they tell rows apart. Returns the width of the
 * longest name, with its module. */
static int choose_labels(struct layout *layout)
{
    const struct report *report = layout->report;
    const struct profile_row *first = report_row(report, 0);
    int name_width = 0, module_width = 0;

    layout->shows_pid =
        report->rows != ROWS_BY_THREAD || report->is_wide || report->profile->summary.processes > 1;
    for (guint i = 0; i < report->shown; i++) {
        const struct profile_row *row = report_row(report, i);

        name_width = MAX(name_width, (int)strlen(layout->names->pdata[i]));
        if (row->function && first->function) {
            layout->shows_module |=
                strcmp(row->function->module_name, first->function->module_name) != 0;
            module_width = MAX(module_width, (int)strlen(row->function->module_name) + 2);
        }
        if (row->process && first->process) {
            layout->shows_host |= strcmp(row->process->hostname, first->process->hostname) != 0;
            layout->shows_rank |= row->process->facts.rank >= 0;
        }
    }
    return name_width + (layout->shows_module ? module_width : 0);
}

static bool has_share(enum measure measure)
{
    return measure_kinds[measure] != KIND_COUNT && measure_kinds[measure] != KIND_WALL_PER_CALL;
}

static enum column_type type_of(enum measure measure)
{
    return measure_kinds[measure] == KIND_COUNT ? COLUMN_COUNT : COLUMN_DURATION;
}

/* Whether the question is why something waited, or the rows leave room for the answer. */
static bool wants_split_wait(const struct report *report)
{
    return kind_is_wait(measure_kinds[report->sort]) || report->rows == ROWS_BY_THREAD;
}

/* Every measure that the trace has is shown, unless a rule here drops it. Without --wide,
 * columns that are easily worked out from the others are dropped to leave room for the names. */
static void choose_measures(struct layout *layout, int spare_width)
{
    const struct report *report = layout->report;
    const struct trace *trace = report->profile->trace;
    bool *shows = layout->shows;

    for (int i = 0; i < MEASURE_COLUMNS; i++)
        shows[i] = !measure_needs(i, trace) && !report->ranks;
    /* The time of an inlined copy has no calls to be divided by. */
    shows[MEASURE_MEAN] &= !report->query->shows_inlined;
    if (!report->is_wide) {
        bool is_divided = report->profile->summary.is_divided;

        spare_width -= is_divided ? SHARE_ERROR_WIDTH : 0;
        shows[MEASURE_CPU_TOTAL] &= spare_width >= 0 && !shows[MEASURE_USER];
        /* Samples add the columns of errors and modules, and most sampled rows never wait. */
        shows[MEASURE_CPU] &=
            (spare_width + TOTAL_CPU_WIDTH >= 0 || !is_divided) && !shows[MEASURE_USER];
        shows[MEASURE_MEAN] &=
            report->rows == ROWS_BY_FUNCTION && !shows[MEASURE_USER] && !report->durations;
        for (int i = 0; i < MEASURE_COLUMNS && report->durations; i++)
            shows[i] &= !kind_needs_cpu_clock(measure_kinds[i]);
        /* For a thread or a process, Total equals Self. */
        shows[MEASURE_TOTAL] &= report->rows < ROWS_BY_THREAD;
        shows[MEASURE_CPU_TOTAL] &= report->rows < ROWS_BY_THREAD;
        shows[MEASURE_SELF] &= !report->durations;
        shows[MEASURE_BLOCKED] = shows[MEASURE_RUNNABLE] &= wants_split_wait(report);
        shows[MEASURE_WAIT] &= !shows[MEASURE_BLOCKED];
        shows[MEASURE_CPU_TOTAL] &= !shows[MEASURE_BLOCKED];
        shows[MEASURE_MEAN] &= !shows[MEASURE_BLOCKED];
        /* A column that is shown only as the key takes the place of another. */
        shows[MEASURE_WAIT] &=
            !is_divided || report->sort >= MEASURE_COLUMNS || shows[report->sort];
        shows[MEASURE_MEAN] &= !is_divided || spare_width + 2 * TOTAL_CPU_WIDTH >= 0;
    }
    if (report->sort < MEASURE_COLUMNS && !report->ranks)
        shows[report->sort] = true;
    /* Percentiles are of total times, so Self gives way to long names even as the key. */
    if (report->durations && !report->is_wide && spare_width < 0 && shows[MEASURE_TOTAL])
        shows[MEASURE_SELF] = false;
    layout->share_of = has_share(report->sort) ? report->sort : MEASURE_SELF;
    layout->shows_share = report->is_wide || !report->durations;
}

/* write_row() runs once to declare the columns, and then once for each row. Returns whether the
 * column's cell is to be written now. */
static bool column(const struct layout *layout, const char *title, enum column_type type)
{
    if (!layout->has_columns)
        table_column(layout->table, NULL, title, type);
    return layout->has_columns;
}

/* A module or a file is marked only if some of its time fell to another, and a thread never is. */
static char mark_time(const struct profile_row *row, enum measure measure, struct duration time)
{
    struct profile_sums sums = row->sums;

    if (!row->function && sums.counted.own_most_ns == 0)
        sums.counted.calls = 0;
    sums.has_inexact_calls &= row->function != NULL;
    return notices_mark_time(&sums, measure_is_self(measure), time);
}

static char mark_of(const struct layout *layout, const struct profile_row *row,
                    enum measure measure, struct duration time)
{
    enum measure first = layout->shows[MEASURE_SELF] ? MEASURE_SELF : MEASURE_TOTAL;
    enum measure_kind kind = measure_kinds[measure];
    char mark = mark_time(row, measure, time);

    if (kind == KIND_CPU_SPLIT && row->sums.user_ticks + row->sums.system_ticks < TICKS_TRUSTED)
        return MARK_FEW_TICKS;
    if (row->sums.has_inexact_calls && (measure == MEASURE_CALLS || kind == KIND_WALL_PER_CALL))
        return MARK_ESTIMATED;
    if (measure != MEASURE_CALLS && (!kind_is_wait(kind) || duration_is_sampled(time)) && mark &&
        mark != MARK_DOUBTFUL)
        return mark;
    if ((measure == MEASURE_CPU || measure == first) &&
        row->sums.estimated_calls > row->sums.counted.calls + row->sums.earlier_calls)
        return MARK_ESTIMATED;
    if (duration_is_doubtful(time))
        return MARK_DOUBTFUL;
    return (kind == KIND_CPU || kind == KIND_WAIT) &&
                   notices_cpu_time_is_coarse(layout->report->profile->trace, time.wall_ns)
               ? MARK_FEW_TICKS
               : 0;
}

static bool is_known(enum measure measure, const struct profile_sums *sums)
{
    if (measure == MEASURE_CALLS)
        return !profile_sums_lack_calls(sums);
    if (measure == MEASURE_BLOCKED && profile_sums_lack_blocking(sums))
        return false;
    return !profile_sums_lack_time(sums) &&
           (measure_kinds[measure] != KIND_WALL_PER_CALL || profile_sums_kept_calls(sums) > 0);
}

static void write_measure(const struct layout *layout, const struct profile_row *row,
                          enum measure measure)
{
    const struct profile *profile = layout->report->profile;
    struct measurement cell = measure_row(measure, profile, row);
    char mark = is_known(measure, &row->sums) ? mark_of(layout, row, measure, cell.time) : 0;
    int64_t base_ns = measure_share_base_ns(measure, &profile->summary);

    if (column(layout, measure_titles[measure], type_of(measure))) {
        table_decorate(layout->table,
                       mark         ? STYLE_YELLOW
                       : cell.value ? STYLE_PLAIN
                                    : STYLE_DIM,
                       mark);
        if (measure == MEASURE_MEAN && cell.value == 0 && is_known(measure, &row->sums) &&
            row->sums.total.wall_ns > row->sums.inherited_ns)
            table_text(layout->table, "<1 ns");
        else
            cell_integer(layout->table, cell.value, is_known(measure, &row->sums));
    }
    if (!layout->shows_share || measure != layout->share_of)
        return;
    if (column(layout, "Share", COLUMN_PERCENT))
        cell_share(layout->table, cell.value, cell.idle_ns, base_ns);
    if (profile->summary.is_divided && column(layout, SHARE_ERROR_TITLE, COLUMN_PERCENT))
        cell_share_error(layout->table, &profile->summary, cell.time, base_ns);
}

static void write_spread(const struct layout *layout, const struct profile_row *row)
{
    const struct report *report = layout->report;
    struct rank_spread spread = ranks_spread(report->ranks, row->function);

    for (int i = 0; i < 3; i++) {
        if (column(layout, (const char *[]){"Min", "Mean", "Max"}[i], type_of(report->sort))) {
            if (report->sort != MEASURE_CALLS)
                cell_mark(layout->table,
                          mark_time(row, report->sort,
                                    measure_row(report->sort, report->profile, row).time));
            table_integer(layout->table, (int64_t[]){spread.min, spread.mean, spread.max}[i]);
        }
    }
    if (column(layout, "Max/mean", COLUMN_REAL))
        table_real(layout->table, (double)spread.max / (double)spread.mean);
    if (column(layout, "Max rank", COLUMN_ID))
        table_integer(layout->table, spread.max_rank);
}

static void write_row(const struct layout *layout, guint index)
{
    static const char *const labels[] = {"Function", "Module",  "File",
                                         "Thread",   "Program", "Program"};
    const struct report *report = layout->report;
    const struct profile_row *row = report_row(report, index);
    enum column_type name_type =
        report->has_full_names || report->is_wide ? COLUMN_TEXT : COLUMN_NAME;
    struct table *table = layout->table;

    for (int i = 0; i < MEASURE_COLUMNS; i++) {
        if (layout->shows[i])
            write_measure(layout, row, i);
    }
    if (report->ranks)
        write_spread(layout, row);
    for (int i = 0; report->durations && i < PERCENTILE_COUNT; i++) {
        if (percentiles[i].is_in_report && column(layout, percentiles[i].title, COLUMN_DURATION)) {
            int64_t ns = report_percentile_ns(report, row, &percentiles[i]);

            if (ns >= 0)
                cell_mark(table, mark_time(row, MEASURE_TOTAL, row->sums.total));
            cell_integer(table, ns, ns >= 0);
        }
    }
    if (report->rows == ROWS_BY_PROGRAM && column(layout, "Processes", COLUMN_COUNT))
        table_integer(table, row->members);
    if (layout->shows_rank && column(layout, "Rank", COLUMN_ID))
        cell_integer(table, row->process->facts.rank, row->process->facts.rank >= 0);
    if (layout->shows_host && column(layout, "Host", COLUMN_NAME))
        table_text(table, row->process->hostname);
    if (row->process && layout->shows_pid && column(layout, "PID", COLUMN_ID))
        table_integer(table, row->process->facts.pid);
    if (report->rows == ROWS_BY_THREAD && column(layout, "TID", COLUMN_ID))
        table_integer(table, row->thread->tid);
    if (layout->shows_module && column(layout, "Module", COLUMN_NAME)) {
        table_decorate(table, STYLE_DIM, 0);
        table_text(table, row->function->module_name);
    }
    if (column(layout, labels[report->rows], row->thread ? COLUMN_TEXT : name_type))
        table_text(table, layout->names->pdata[index]);
    if (row->thread && column(layout, "Entry", name_type))
        table_text(table, thread_entry(row->thread));
}

static bool shows_nameless(const struct report *report)
{
    for (guint i = 0; i < report->shown; i++) {
        const struct function *function = report_row(report, i)->function;

        if (function && function->kind == FUNCTION_INSTRUMENTED && !function->has_symbol)
            return true;
    }
    return false;
}

static bool shows_lacking(const struct report *report, bool (*lacks)(const struct profile_sums *))
{
    for (guint i = 0; i < report->shown; i++) {
        if (lacks(&report_row(report, i)->sums))
            return trace_has_wall_time(report->profile->trace);
    }
    return false;
}

static void note_split_waits(const struct layout *layout)
{
    const struct report *report = layout->report;
    const char *needs = measure_needs(MEASURE_BLOCKED, report->profile->trace);
    g_autofree char *doubt = notice_of_unsplit_waits(&report->profile->summary);

    if (doubt && (layout->shows[MEASURE_BLOCKED] || measure_kinds[report->sort] == KIND_WAIT_SPLIT))
        table_note(layout->table, "%s", doubt);
    if (needs && layout->shows[MEASURE_WAIT] && wants_split_wait(report))
        table_note(layout->table,
                   "To split Wait into Blocked and Runnable, a trace must be recorded %s.", needs);
}

static void write_footnotes(const struct layout *layout)
{
    guint hidden = layout->report->profile->rows->len - layout->report->shown;
    g_autofree char *more = text_quantity(hidden, "more row", "more rows");

    if (shows_lacking(layout->report, profile_sums_lack_calls))
        table_add_mark(layout->table, MARK_ONLY_SAMPLED);
    notices_explain_marks(layout->table, layout->report->profile->trace,
                          layout->report->profile->summary.is_divided);
    note_split_waits(layout);
    if (layout->shows[MEASURE_USER] && table_has_mark(layout->table, MARK_FEW_TICKS))
        table_note(layout->table, "? Too few kernel ticks to trust the split into user and system "
                                  "time. Their sum is right.");
    if (shows_lacking(layout->report, profile_sums_lack_time))
        table_note(layout->table, "- None of its calls was timed, so its time is not known.");
    if (layout->report->sort == MEASURE_SELF && layout->report->durations &&
        !layout->shows[MEASURE_SELF])
        table_note(layout->table, "Rows are in order of self time, which --wide shows.");
    if (layout->report->query->shows_inlined && layout->report->profile->summary.samples > 0)
        table_note(layout->table,
                   "Times include a function's inlined copies. Calls do not, unless it has hooks.");
    if (layout->has_tags)
        table_note(layout->table, "# Functions that share a name. --full-names tells them apart.");
    if (shows_nameless(layout->report))
        table_note(
            layout->table,
            "An offset stands for a function with no symbol. Record a build that is not stripped.");
    if (hidden > 0)
        table_note(layout->table, "%s; --limit 0 shows all.", more);
}

static int compare_idle_time(const void *a, const void *b)
{
    const struct profile_row *const *left = a, *const *right = b;

    return COMPARE((*right)->sums.idle_self_ns, (*left)->sums.idle_self_ns);
}

/* Idle threads rank last, so their rows may not be shown. The note names the functions in which
 * they waited longest. */
static void note_idle_threads(const struct report *report, struct table *table)
{
    const struct profile *profile = report->profile;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GString) where = g_string_new(NULL);

    for (guint i = 0; i < profile->rows->len && report->rows == ROWS_BY_FUNCTION; i++) {
        if (report_row(report, i)->sums.idle_self_ns > profile->summary.idle_ns / 100)
            g_ptr_array_add(rows, (void *)report_row(report, i));
    }
    g_ptr_array_sort(rows, compare_idle_time);
    for (guint i = 0; i < MIN(rows->len, IDLE_PLACES_NAMED); i++)
        g_string_append_printf(where, "%s%s", i ? ", " : "",
                               profile_row_name(profile, rows->pdata[i]));
    g_string_append(where, rows->len > IDLE_PLACES_NAMED ? " and elsewhere" : "");

    g_autofree char *notice =
        notice_of_idle_threads(&profile->summary, rows->len ? where->str : NULL);
    if (notice && !report->ranks)
        table_note(table, "%s", notice);
}

/* The least CPU time that the row's Total may stand for. */
static int64_t least_total_ns(const struct profile_row *row)
{
    struct duration cpu = duration_cpu(row->sums.total);

    return cpu.wall_ns - duration_error_ns(cpu);
}

static int compare_least_totals(const void *a, const void *b)
{
    const struct profile_row *const *left = a, *const *right = b;

    return COMPARE(least_total_ns(*right), least_total_ns(*left));
}

/* A counted function has little self time, so its row may be low or not shown. The note names those
 * whose counted calls surely took long. */
static void note_large_counted(const struct report *report, struct table *table)
{
    const struct profile *profile = report->profile;
    int64_t large_ns = profile->summary.cpu_ns / COUNTED_NAMED_DIVISOR;
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GString) list = g_string_new(NULL);

    for (guint i = 0; i < profile->rows->len && report->rows == ROWS_BY_FUNCTION; i++) {
        const struct profile_row *row = report_row(report, i);

        if (MIN(row->sums.counted.own_ns, least_total_ns(row)) > large_ns)
            g_ptr_array_add(rows, (void *)row);
    }
    g_ptr_array_sort(rows, compare_least_totals);
    for (guint i = 0; i < MIN(rows->len, COUNTED_NAMED); i++)
        g_string_append_printf(list, "%s%s over %s", i ? ", " : "",
                               profile_row_name(profile, rows->pdata[i]),
                               text_duration(least_total_ns(rows->pdata[i])).text);
    if (rows->len > 0)
        table_note(table, "Counted, with a large Total: %s%s.", list->str,
                   rows->len > COUNTED_NAMED ? " and more (--sort total)" : "");
}

void report_write_for_people(const struct report *report, struct table *table, FILE *stream)
{
    struct layout layout = {.report = report, .table = table};
    g_autoptr(GPtrArray) names = layout.names = report_name_rows(report, &layout.has_tags);

    note_large_counted(report, table);
    note_idle_threads(report, table);
    if (names->len == 0) {
        table_note(table, "There are no calls to show.");
        return;
    }
    choose_measures(&layout, text_columns(stream) - NUMBERS_WIDTH - choose_labels(&layout));
    write_row(&layout, 0);
    layout.has_columns = true;
    for (guint i = 0; i < report->shown; i++)
        write_row(&layout, i);
    write_footnotes(&layout);
}

#include "output/calls/slow_call.h"

#include "analysis/calls/explanation.h"
#include "output/cells.h"
#include "output/notices.h"
#include "output/values.h"

enum { LABEL_WIDTH = 10, STACK_END_SHOWN = 20, MARKS_SHOWN = 10, WAIT_SHOWN_DIVISOR = 100 };

/* A line with a label, whose text wraps below itself. */
static G_GNUC_PRINTF(3, 4) void write_fact(FILE *stream, const char *label, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *printable = text_printable(text);

    fprintf(stream, "  %-*s", LABEL_WIDTH - 2, label);
    text_wrap(stream, printable, LABEL_WIDTH, text_columns(stream));
}

static void write_title(FILE *stream, const struct call_statistics *statistics,
                        const struct whole_call *call, guint rank)
{
    const struct whole_call *usual = call_statistics_usual(statistics, call->function);
    struct duration time = duration_on_clock(call->total, statistics->by_cpu);
    bool has_colour = text_wants_colour(stream);

    fprintf(stream, "\n%sSlow call %u: %s%s%s", has_colour ? text_style(STYLE_BOLD) : "", rank + 1,
            text_duration(time.wall_ns).text, duration_is_doubtful(time) ? "~" : "",
            statistics->by_cpu ? " of CPU time" : "");
    if (usual) {
        struct duration usual_time = duration_on_clock(usual->total, statistics->by_cpu);

        fprintf(stream, ", where a usual call takes %s%s", text_duration(usual_time.wall_ns).text,
                duration_is_doubtful(usual_time) ? "~" : "");
    }
    fprintf(stream, "%s%s\n", whole_call_is_finished(call) ? "" : ", unfinished",
            has_colour ? text_style(STYLE_PLAIN) : "");
}

static void write_values(FILE *stream, const char *label, const struct call_statistics *statistics,
                         const struct whole_call *call)
{
    const struct breakdown *breakdown = call_statistics_breakdown(statistics, call);
    const GPtrArray *names = variable_names_of(statistics->variables, call->function);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < names->len; i++) {
        struct value value = breakdown_value(breakdown, names->pdata[i]);

        g_string_append_printf(text, "%s%s=", i > 0 ? ", " : "", (const char *)names->pdata[i]);
        value_append_text(text, &value);
    }
    if (names->len > 0)
        write_fact(stream, label, "%s", text->str);
}

static void write_time(FILE *stream, const struct whole_call *call)
{
    g_autofree char *time = locating_time_of_day(call, "%F %T.%f %Z, ");

    write_fact(stream, "When", "%sfrom %s to %s of the trace", time ? time : "",
               locating_seconds(call->span.start_ns).text,
               locating_seconds(call->span.end_ns).text);
}

static void write_stack(FILE *stream, const struct call_statistics *statistics,
                        const struct whole_call *call)
{
    struct trace *trace = statistics->trace;
    const GArray *stack = call_statistics_breakdown(statistics, call)->callers;
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < stack->len; i++) {
        if (i == STACK_END_SHOWN && stack->len > 2 * STACK_END_SHOWN + 1) {
            i = stack->len - STACK_END_SHOWN;
            g_string_append_printf(text, "(%s more) > ", text_count(i - STACK_END_SHOWN).text);
        }
        g_string_append_printf(text, "%s > ",
                               function_name_by_id(trace, g_array_index(stack, uint32_t, i)));
    }
    write_fact(stream, "Stack", "%s%s", text->str, function_name_by_id(trace, call->function));
}

static void write_marks(FILE *stream, const struct breakdown *breakdown, int64_t start_ns)
{
    guint shown = MIN(breakdown->marks->len, MARKS_SHOWN);

    for (guint i = 0; i < shown; i++) {
        const struct breakdown_mark *mark =
            &g_array_index(breakdown->marks, struct breakdown_mark, i);

        write_fact(stream, i == 0 ? "Marks" : "", "after %s: %s",
                   text_duration(mark->time_ns - start_ns).text, mark->text);
    }
    if (breakdown->mark_count > shown)
        write_fact(stream, "", "and %s more",
                   text_count((int64_t)(breakdown->mark_count - shown)).text);
}

static char *describe_function(struct trace *trace, const struct part *part)
{
    GString *text = g_string_new(function_name_by_id(trace, part->function));
    const struct part_time *slow = &part->slow, *usual = &part->usual;

    if (part->depth == 0 || slow->lacks_calls)
        return g_string_free(text, false);
    g_string_append_printf(text, ", %s", text_calls(slow->calls).text);
    if (part->knows_usual && usual->calls != slow->calls)
        g_string_append_printf(text, " (usually %s)",
                               usual->calls > 0 ? text_count((int64_t)usual->calls).text : "none");
    return g_string_free(text, false);
}

static void write_time_cell(struct table *table, struct duration time, bool is_known)
{
    cell_mark(table, notices_mark_time(&(struct profile_sums){0}, false, time));
    cell_integer(table, time.wall_ns, is_known);
}

static void write_part(struct table *table, const struct call_statistics *statistics,
                       const struct part *part)
{
    static const char *const labels[] = {[PART_OWN] = "its own code",
                                         [PART_OTHERS] = "other functions",
                                         [PART_UNREAD] = "between thousands of switches, not read"};
    g_autofree char *function =
        part->kind == PART_FUNCTION ? describe_function(statistics->trace, part) : NULL;
    /* Only samples tell a function's own code from the untimed code that it calls. */
    bool is_undivided = part->kind == PART_OWN && !duration_is_sampled(part->slow.time);
    const char *other = is_undivided ? "its own code, or untimed callees" : labels[part->kind];
    g_autofree char *label = indented_label(function ? function : other, part->depth + 1);

    cells_duration(table, statistics->trace, part->slow.time);
    write_time_cell(table, duration_blocked(part->slow.time), true);
    write_time_cell(table, duration_runnable(part->slow.time), true);
    write_time_cell(table, duration_on_clock(part->usual.time, statistics->by_cpu),
                    part->knows_usual);
    table_decorate(table, part->is_dominant ? STYLE_BOLD : STYLE_PLAIN, 0);
    table_text(table, label);
}

/* `explained` has a bit for each mark of a time that an earlier footnote has explained. */
static void write_parts(FILE *stream, const struct call_statistics *statistics,
                        const struct whole_call *call, unsigned *explained)
{
    g_autoptr(Table) table = table_create(stream, FORMAT_TABLE);
    g_autoptr(GArray) parts = explanation_create(statistics, call);
    const char *usual_title = statistics->by_cpu ? "Usual CPU" : "Usual";
    bool shows_waits = trace_splits_waits(statistics->trace) &&
                       call->total.wait_ns > call->total.wall_ns / WAIT_SHOWN_DIVISOR;
    g_autofree char *unsplit =
        shows_waits ? notice_of_unsplit_waits(&statistics->ranked->summary) : NULL;
    unsigned marks;

    table_column(table, NULL, "Wall", COLUMN_DURATION);
    column_cpu(table, statistics->trace, NULL, "CPU");
    table_column(table, NULL, shows_waits ? "Blocked" : NULL, COLUMN_DURATION);
    table_column(table, NULL, shows_waits ? "Runnable" : NULL, COLUMN_DURATION);
    table_column(table, NULL,
                 call_statistics_usual(statistics, call->function) ? usual_title : NULL,
                 COLUMN_DURATION);
    table_column(table, NULL, "Where the time went", COLUMN_TEXT);
    for (guint i = 0; i < parts->len; i++)
        write_part(table, statistics, &g_array_index(parts, struct part, i));
    marks = table_has_mark(table, MARK_DOUBTFUL) | table_has_mark(table, MARK_ESTIMATED) << 1;
    if (marks & ~*explained)
        notices_explain_marks(table, statistics->trace, statistics->trace->has_samples);
    *explained |= marks;
    if (unsplit)
        table_note(table, "%s", unsplit);
    table_finish(table);
}

void slow_calls_write(FILE *stream, const struct call_statistics *statistics,
                      const struct invocation *invocation, const GArray *slowest)
{
    unsigned explained = 0;

    for (guint i = 0; i < slowest->len; i++) {
        const struct whole_call *call = &g_array_index(slowest, struct whole_call, i);
        const struct whole_call *usual = call_statistics_usual(statistics, call->function);
        g_autofree char *thread = thread_describe(call->thread);
        g_autofree char *replay = locating_replay_command(invocation, statistics->query, call);

        write_title(stream, statistics, call, i);
        write_values(stream, "Values", statistics, call);
        if (usual)
            write_values(stream, "Usual", statistics, usual);
        write_time(stream, call);
        write_fact(stream, "Thread", "%s", thread);
        write_stack(stream, statistics, call);
        write_marks(stream, call_statistics_breakdown(statistics, call), call->span.start_ns);
        /* It is never wrapped, so that it can be pasted. */
        fprintf(stream, "  %-*s%s\n\n", LABEL_WIDTH - 2, "Replay", replay);
        write_parts(stream, statistics, call, &explained);
    }
}

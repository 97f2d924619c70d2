/* A replay can have a billion lines, so its columns have fixed widths and are filled without
 * printf. */
#include "output/replay_text.h"

#include "output/bytes.h"
#include "output/cells.h"
#include "output/values.h"

#include <string.h>

enum {
    /* Each width includes a gap on the left, which a long number uses before the column grows. */
    TIME_WIDTH = 14,
    DURATION_WIDTH = 13,
    THREAD_WIDTH = 9,
    PREFIX_BYTES = 192,
};

struct writer {
    FILE *stream;
    struct trace *trace;
    const struct replay_options *options;
    bool has_colour, has_wall, has_cpu;
    const struct thread *thread; /* Of the latest line. */
    GString *text;               /* Not yet written. */
    GPtrArray *names;            /* By function id: its printable GString, or NULL. */
    uint8_t *is_unwound;         /* By function id, valid where `names` is set. */
};

/* Like bytes_put_digits(), the put_*() functions write text that ends at `end`, and return its
 * start. */
static inline char *put_triple(char *end, uint32_t value)
{
    end[-3] = (char)('0' + value / 100);
    end[-2] = (char)('0' + value / 10 % 10);
    end[-1] = (char)('0' + value % 10);
    return end - 3;
}

static inline char *put_thousandths(char *end, uint64_t value)
{
    end = put_triple(end, value % 1000);
    *--end = '.';
    return bytes_put_digits(end, value / 1000);
}

static inline char *put_duration(char *end, int64_t time_ns)
{
    uint64_t value = (uint64_t)MAX(time_ns, 0);
    char prefix = 'u';

    if (value >= 1000000000) {
        prefix = ' ';
        value /= 1000000;
    } else if (value >= 1000000) {
        prefix = 'm';
        value /= 1000;
    }
    *--end = 's';
    *--end = prefix;
    return put_thousandths(end - 1, value);
}

static char *put_time(char *end, int64_t time_ns)
{
    uint64_t value = (uint64_t)time_ns;

    *--end = 's';
    end = put_triple(put_triple(end, value % 1000), value / 1000 % 1000);
    return put_thousandths(end, value / 1000000);
}

static char *end_column(char *end, char *begun, int width)
{
    return end - MAX(width, end - begun + 1);
}

/* Appends the columns of numbers and the indentation, which are built from right to left. */
static void append_prefix(struct writer *writer, const struct replay_line *line, bool is_timed)
{
    char buffer[PREFIX_BYTES];
    int indent = 2 + (int)(line->depth % INDENT_LEVELS) * INDENT_WIDTH;
    char *end = buffer + sizeof buffer, *at = end - indent;

    memset(buffer, ' ', sizeof buffer);
    if (writer->options->merges)
        at = end_column(at, bytes_put_digits(at, writer->thread->tid), THREAD_WIDTH);
    if (writer->has_cpu)
        at = end_column(at, is_timed ? put_duration(at, duration_cpu_ns(line->total)) : at,
                        DURATION_WIDTH);
    if (writer->has_wall) {
        at = end_column(at, is_timed ? put_duration(at, line->total.wall_ns) : at, DURATION_WIDTH);
        at = end_column(at, put_time(at, line->time_ns), TIME_WIDTH);
    }
    bytes_add(writer->text, at, end - at);
    if (line->depth >= INDENT_LEVELS)
        g_string_append_printf(writer->text, "[%u] ", line->depth + 1U);
}

static const GString *find_name(struct writer *writer, uint32_t id)
{
    if (id >= writer->names->len) {
        g_ptr_array_set_size(writer->names, 2 * (int)id + 1);
        writer->is_unwound = g_realloc(writer->is_unwound, writer->names->len);
    }
    if (!writer->names->pdata[id]) {
        const struct function *function = trace_function(writer->trace, id);
        g_autofree char *name = text_printable(function_name(writer->trace, function));

        writer->names->pdata[id] = g_string_new(name);
        writer->is_unwound[id] = function->kind == FUNCTION_UNWOUND;
    }
    return writer->names->pdata[id];
}

/* These two describe an unusual start or end of a call. They return NULL for an ordinary one, and
 * for a line that does not show that end of the call. */
static const char *beginning_of(const struct replay_line *line)
{
    if (line->kind == LINE_EXIT || line->flags & CALL_NEW)
        return NULL;
    return line->flags & CALL_RESUMED ? "resumed" : "already running";
}

static const char *ending_of(const struct replay_line *line)
{
    if (line->kind == LINE_ENTRY)
        return NULL;
    if (line->flags & CALL_SUSPENDED)
        return "suspended";
    if (line->flags & CALL_ABANDONED)
        return "did not return";
    if (line->flags & CALL_UNFINISHED)
        return "unfinished";
    if (!(line->flags & CALL_ENDED))
        return "still running";
    return line->flags & CALL_ESTIMATED ? "estimated" : NULL;
}

static inline void append_note(struct writer *writer, const char *note)
{
    if (!note)
        return;
    g_string_append(writer->text, writer->has_colour ? text_style(STYLE_DIM) : "");
    g_string_append(g_string_append(writer->text, " ("), note);
    g_string_append_c(writer->text, ')');
    g_string_append(writer->text, writer->has_colour ? text_style(STYLE_PLAIN) : "");
}

static void append_call(struct writer *writer, const struct replay_line *line)
{
    const GString *name = find_name(writer, line->function);
    bool is_unwound = writer->is_unwound[line->function];
    GString *text = writer->text;

    append_prefix(writer, line, line->kind != LINE_ENTRY && !is_unwound);
    if (line->kind == LINE_EXIT)
        bytes_add(text, "} ", 2);
    bytes_add(text, name->str, name->len);
    if (line->values.bytes > 0)
        values_append_text(text, line->values);
    if (line->calls > 1 && !is_unwound)
        g_string_append_printf(text, " x%s", text_count((int64_t)line->calls).text);
    append_note(writer, is_unwound ? "untimed" : beginning_of(line));
    append_note(writer, is_unwound ? NULL : ending_of(line));
    if (line->kind == LINE_ENTRY)
        bytes_add(text, " {", 2);
}

static void append_mark(struct writer *writer, const struct replay_line *line)
{
    g_autofree char *text = text_printable(line->text);

    append_prefix(writer, line, false);
    g_string_append_printf(writer->text, "* %s", text);
}

static void append_heading(struct writer *writer, const struct thread *thread)
{
    GString *text = writer->text;

    if (!writer->options->merges) {
        g_autofree char *described = thread_describe(thread);
        g_autofree char *name = text_printable(described);
        g_autofree char *program = text_printable(thread->process->name);

        g_string_append_printf(text, "%sThread %s of process %s (%u)\n", writer->thread ? "\n" : "",
                               name, program, thread->process->facts.pid);
    }
    g_string_append(text, writer->has_colour ? text_style(STYLE_BOLD) : "");
    if (writer->has_wall)
        g_string_append_printf(text, "%*s%*s", TIME_WIDTH, "Time", DURATION_WIDTH, "Wall");
    if (writer->has_cpu)
        g_string_append_printf(text, "%*s", DURATION_WIDTH, "CPU");
    if (writer->options->merges)
        g_string_append_printf(text, "%*s", THREAD_WIDTH, "Thread");
    g_string_append_printf(text, "  Call%s\n", writer->has_colour ? text_style(STYLE_PLAIN) : "");
}

static bool flush(struct writer *writer)
{
    bytes_flush(writer->text, writer->stream);
    return fflush(writer->stream) == 0 && !ferror(writer->stream);
}

static bool write_line(void *context, const struct thread *thread, const struct replay_line *line)
{
    struct writer *writer = context;

    if (!line)
        return flush(writer);
    if (thread != writer->thread && !(writer->options->merges && writer->thread))
        append_heading(writer, thread);
    writer->thread = thread;
    if (line->kind == LINE_MARK)
        append_mark(writer, line);
    else
        append_call(writer, line);
    g_string_append_c(writer->text, '\n');
    return writer->text->len < BYTES_BATCH || flush(writer);
}

void replay_write_text(FILE *stream, bool has_colour, struct trace *trace,
                       const struct query *query, const struct replay_options *options)
{
    struct writer writer = {
        .stream = stream,
        .trace = trace,
        .options = options,
        .has_colour = has_colour,
        .has_wall = trace_has_wall_time(trace),
        .has_cpu = trace_has_cpu_time(trace),
        .text = g_string_new(NULL),
        .names = g_ptr_array_new_with_free_func(bytes_free),
    };

    replay_trace(trace, query, options, write_line, &writer);
    flush(&writer);
    g_string_free(writer.text, true);
    g_ptr_array_unref(writer.names);
    g_free(writer.is_unwound);
}

struct row_writer {
    FILE *stream;
    struct table *table;
    struct trace *trace;
};

static bool write_row(void *context, const struct thread *thread, const struct replay_line *line)
{
    static const char *const kinds[] = {
        [LINE_ENTRY] = "entry", [LINE_EXIT] = "exit", [LINE_CALL] = "call", [LINE_MARK] = "mark"};
    const struct row_writer *writer = context;
    struct table *table = writer->table;

    if (!line)
        return fflush(writer->stream) == 0;

    const struct function *function = trace_function(writer->trace, line->function);
    bool is_mark = line->kind == LINE_MARK, is_unwound = function->kind == FUNCTION_UNWOUND;

    table_integer(table, line->time_ns);
    table_integer(table, thread->tid);
    table_integer(table, thread->process->facts.pid);
    table_integer(table, line->depth + 1);
    table_text(table, kinds[line->kind]);
    table_text(table, is_mark ? line->text : function_name(writer->trace, function));
    table_integer(table, (int64_t)line->calls);
    if (is_mark || is_unwound || line->kind == LINE_ENTRY)
        cells_null(table, 2);
    else
        cells_duration(table, writer->trace, line->total);
    table_integer(table, is_unwound);
    table_text(table, is_mark || is_unwound ? NULL : beginning_of(line));
    table_text(table, is_mark || is_unwound ? NULL : ending_of(line));
    if (writer->trace->has_values)
        table_json(table, line->values.bytes > 0 ? values_json(line->values) : NULL);
    return !ferror(writer->stream);
}

void replay_write_rows(FILE *stream, enum table_format format, struct trace *trace,
                       const struct query *query, const struct replay_options *options)
{
    g_autoptr(Table) table = table_create(stream, format);

    table_column(table, "time_ns", NULL, COLUMN_DURATION);
    table_column(table, "thread", NULL, COLUMN_ID);
    table_column(table, "process", NULL, COLUMN_ID);
    table_column(table, "depth", NULL, COLUMN_ID);
    table_column(table, "event", NULL, COLUMN_TEXT);
    table_column(table, "name", NULL, COLUMN_TEXT);
    table_column(table, "calls", NULL, COLUMN_COUNT);
    table_column(table, "wall_ns", NULL, COLUMN_DURATION);
    table_column(table, "cpu_ns", NULL, COLUMN_DURATION);
    table_column(table, "untimed", NULL, COLUMN_BOOLEAN);
    table_column(table, "beginning", NULL, COLUMN_TEXT);
    table_column(table, "ending", NULL, COLUMN_TEXT);
    if (trace->has_values)
        table_column(table, "values", NULL, COLUMN_TEXT);
    replay_trace(trace, query, options, write_row, &(struct row_writer){stream, table, trace});
    table_field(table, "complete", json_object_new_boolean(trace_is_complete(trace)));
    table_finish(table);
}

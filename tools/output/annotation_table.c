#include "output/annotation_table.h"

#include "output/cells.h"
#include "output/notices.h"
#include "output/profile_json.h"

#include <string.h>

enum { TAB_WIDTH = 8, OWN_ROWS_MAX = 3, NUMBER_COLUMNS = 4 };

struct listing {
    struct table *table;
    struct trace *trace;
    const struct annotation *annotation;
};

/* A range of the annotation's parts, which are sorted by line and then by kind. */
struct parts {
    const struct annotation_part *first, *end;
};

static struct parts all_parts(const struct annotation *annotation)
{
    const struct annotation_part *first = (const void *)annotation->parts->data;

    return (struct parts){first, first + annotation->parts->len};
}

/* Removes the parts of one line and kind from the front of `rest`, and returns them. Parts of
 * earlier lines are skipped. */
static struct parts take_parts(struct parts *rest, int line, enum part_kind kind)
{
    while (rest->first < rest->end && rest->first->line < line)
        rest->first++;

    struct parts taken = {rest->first, rest->first};
    while (taken.end < rest->end && taken.end->line == line && taken.end->kind == kind)
        taken.end++;
    rest->first = taken.end;
    return taken;
}

static struct annotation_part sum_parts(struct parts parts)
{
    struct annotation_part sum = {0};

    for (; parts.first < parts.end; parts.first++) {
        sum.count += parts.first->count;
        duration_add(&sum.time, parts.first->time);
    }
    return sum;
}

static char *expand_tabs(const char *line)
{
    GString *expanded = g_string_new(NULL);

    for (; *line; line++) {
        if (*line == '\t')
            g_string_append_printf(expanded, "%*s", TAB_WIDTH - (int)(expanded->len % TAB_WIDTH),
                                   "");
        else
            g_string_append_c(expanded, *line);
    }
    return g_string_free(expanded, false);
}

static double share_of(const struct annotation *annotation, struct duration time)
{
    return (double)time.wall_ns / (double)(annotation->total.wall_ns + annotation->forked.wall_ns);
}

static void cell_line(struct table *table, int line)
{
    cell_integer(table, line, line > 0);
}

static void write_numbers(const struct listing *listing, const struct annotation_part *part)
{
    table_real(listing->table, share_of(listing->annotation, part->time));
    cells_duration(listing->table, listing->trace, part->time);
    table_integer(listing->table, (int64_t)part->count);
}

static void write_remark(const struct listing *listing, int indent, const char *remark)
{
    g_autofree char *text = g_strdup_printf("%*s%s", indent, "", remark);

    cells_blank(listing->table, 1);
    table_decorate(listing->table, STYLE_DIM, 0);
    table_text(listing->table, text);
}

static void write_own_time(const struct listing *listing, struct parts own, int indent)
{
    for (int row = 1; own.first < own.end; own.first++, row++) {
        if (row == OWN_ROWS_MAX && own.end - own.first > 1) {
            struct annotation_part rest = sum_parts(own);

            write_numbers(listing, &rest);
            write_remark(listing, indent, "~ own time since other lines");
            return;
        }

        g_autofree char *remark =
            own.first->from_line > 0
                ? g_strdup_printf("~ own time since line %d", own.first->from_line)
                : g_strdup("~ own time since an unknown line");
        write_numbers(listing, own.first);
        write_remark(listing, indent, remark);
    }
}

static void write_callees(const struct listing *listing, struct parts calls, int indent)
{
    for (const struct annotation_part *call = calls.first; call < calls.end; call++) {
        g_autofree char *remark = g_strdup_printf(
            "-> %s%s%s", function_name(listing->trace, call->callee),
            call->is_inlined ? " (inlined)" : "",
            call->callee == listing->annotation->function ? " (its time is on these lines)" : "");

        /* The only callee of a line would repeat that line's numbers. */
        if (calls.end - calls.first > 1)
            write_numbers(listing, call);
        else
            cells_blank(listing->table, NUMBER_COLUMNS);
        write_remark(listing, indent, remark);
    }
}

static void write_line(const struct listing *listing, struct parts *rest, int line,
                       const char *text)
{
    struct parts own = take_parts(rest, line, PART_OWN), calls = take_parts(rest, line, PART_CALL);
    struct annotation_part sum = sum_parts(calls);
    g_autofree char *expanded = expand_tabs(text ? text : "");
    int indent = (int)strspn(expanded, " ");

    write_own_time(listing, own, indent);
    if (calls.first < calls.end)
        write_numbers(listing, &sum);
    else
        cells_blank(listing->table, NUMBER_COLUMNS);
    cell_line(listing->table, line);
    table_text(listing->table, expanded);
    write_callees(listing, calls, indent + INDENT_WIDTH);
}

/* "12.3 ms (CPU 11.0 ms)", or "12.3 ms~ +/- 40.1 ms (CPU 11.0 ms)" */
static char *describe_time(const struct trace *trace, struct duration time)
{
    GString *text = g_string_new(text_duration(time.wall_ns).text);

    if (duration_is_doubtful(time))
        g_string_append_printf(text, "%c +/- %s", MARK_DOUBTFUL,
                               text_duration(duration_error_ns(time)).text);
    if (trace_has_cpu_time(trace))
        g_string_append_printf(text, " (CPU %s)", text_duration(duration_cpu_ns(time)).text);
    return g_string_free(text, false);
}

static struct duration range_total(struct range_sums sums)
{
    duration_add(&sums.own, sums.in_calls);
    return sums.own;
}

static void note_range(const struct listing *listing, struct line_range range)
{
    struct range_sums sums = annotation_sum(listing->annotation, range);
    struct duration most = range_total(sums), least = sums.is_whole ? most : sums.in_calls;

    if (!trace_has_wall_time(listing->trace)) {
        table_note(listing->table, "Lines %d-%d: %s.", range.first, range.last,
                   text_calls(sums.calls).text);
        return;
    }
    duration_add(&most, sums.uncertain);

    g_autofree char *from = describe_time(listing->trace, least);
    g_autofree char *to = describe_time(listing->trace, most);

    if (sums.is_whole)
        table_note(listing->table, "Lines %d-%d: %s, the whole function.", range.first, range.last,
                   to);
    else
        table_note(listing->table, "Lines %d-%d: from %s to %s, or %s to %s of the function.",
                   range.first, range.last, from, to,
                   text_percent(share_of(listing->annotation, least)).text,
                   text_percent(share_of(listing->annotation, most)).text);
    table_note(listing->table, "That is %s in %s, and %s of own time between them.",
               text_duration(sums.in_calls.wall_ns).text, text_calls(sums.calls).text,
               text_duration(sums.own.wall_ns).text);
    if (sums.uncertain.wall_ns > 0)
        table_note(listing->table,
                   "Up to %s more may be theirs: no traced call shows on which lines it passed.",
                   text_duration(sums.uncertain.wall_ns).text);
}

static void note_function(const struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    g_autofree char *title = function_describe(listing->trace, annotation->function);
    g_autofree char *time = describe_time(listing->trace, annotation->total);

    if (trace_has_wall_time(listing->trace))
        table_note(listing->table, "%s: %s, %s", title, text_calls(annotation->calls).text, time);
    else
        table_note(listing->table, "%s: %s", title, text_calls(annotation->calls).text);
    if (annotation->counted_calls > 0)
        table_note(listing->table,
                   "%s of them were only counted, and are in no time or count here.",
                   text_count((int64_t)annotation->counted_calls).text);
    if (annotation->counted_calls_made > 0)
        table_note(listing->table,
                   "About %s calls that it made were only counted. No line counts them, and their "
                   "time is in its own time.",
                   text_count((int64_t)annotation->counted_calls_made).text);
    if (annotation->forked.wall_ns > 0)
        table_note(listing->table, "The lines also have %s that its forked children took.",
                   text_duration(annotation->forked.wall_ns).text);
}

/* For people: the source. Above each line that makes calls is the function's own time since its
 * previous call, and below that line are the callees. */
static void write_source(FILE *stream, struct trace *trace, const struct annotation *annotation,
                         const struct source_file *source, struct line_range range)
{
    g_autoptr(Table) table = table_create(stream, FORMAT_TABLE);
    const struct listing listing = {table, trace, annotation};
    struct parts rest = all_parts(annotation);
    int line = MAX(range.first, annotation->text.definition.line);
    int last = MIN(range.first > 0 ? range.last : G_MAXINT - 1, annotation->text.last_line);

    note_function(&listing);
    column_wall(table, trace, NULL, "Share", COLUMN_PERCENT);
    column_wall(table, trace, NULL, "Wall", COLUMN_DURATION);
    column_cpu(table, trace, NULL, "CPU");
    table_column(table, NULL, "Count", COLUMN_COUNT);
    table_column(table, NULL, "Line", COLUMN_ID);
    table_column(table, NULL, "Source", COLUMN_TEXT);
    if (range.first == 0 && rest.first < rest.end && rest.first->line == 0)
        write_line(&listing, &rest, 0, "(no known line)");

    /* #line can put a call before the function's beginning, and far beyond the file's end. */
    while (rest.first < rest.end && rest.first->line < MAX(range.first, 1))
        rest.first++;
    if (rest.first < rest.end)
        line = MIN(line, rest.first->line);
    while (line <= last) {
        write_line(&listing, &rest, line, source_file_line(source, line));
        if (source_file_line(source, line + 1))
            line++;
        else
            line = rest.first < rest.end ? rest.first->line : G_MAXINT;
    }
    if (range.first > 0)
        note_range(&listing, range);
    notices_explain_marks(table, trace);
    table_finish(table);
}

static void add_columns(struct table *table)
{
    table_column(table, "function", NULL, COLUMN_TEXT);
    table_column(table, "file", NULL, COLUMN_TEXT);
    table_column(table, "line", NULL, COLUMN_ID);
    table_column(table, "kind", NULL, COLUMN_TEXT);
    table_column(table, "from_line", NULL, COLUMN_ID);
    table_column(table, "callee", NULL, COLUMN_TEXT);
    table_column(table, "inlined", NULL, COLUMN_BOOLEAN);
    table_column(table, "count", NULL, COLUMN_COUNT);
    table_column(table, "wall_ns", NULL, COLUMN_DURATION);
    table_column(table, "cpu_ns", NULL, COLUMN_DURATION);
    table_column(table, "source", NULL, COLUMN_TEXT);
    table_column(table, "error_ns", NULL, COLUMN_DURATION);
}

/* For CSV and JSON: a row for each part of the annotation. Several functions share the table. */
static void write_rows(struct table *table, struct trace *trace,
                       const struct annotation *annotation, const struct source_file *source,
                       struct line_range range)
{
    struct parts parts = all_parts(annotation);

    for (const struct annotation_part *part = parts.first; part < parts.end; part++) {
        if (range.first > 0 && (part->line < range.first || part->line > range.last))
            continue;
        table_text(table, function_name(trace, annotation->function));
        table_text(table, annotation->text.definition.file);
        cell_line(table, part->line);
        table_text(table, part->kind == PART_OWN ? "own" : "call");
        cell_line(table, part->from_line);
        table_text(table, part->callee ? function_name(trace, part->callee) : NULL);
        table_integer(table, part->is_inlined);
        table_integer(table, (int64_t)part->count);
        cells_duration(table, trace, part->time);
        table_text(table, source_file_line(source, part->line));
        cell_integer(table, duration_error_ns(part->time), trace_has_wall_time(trace));
    }
}

/* The sums of the function and of the range, and whether the source has changed since the build. */
static json_object *annotation_json(struct trace *trace, const struct annotation *annotation,
                                    const struct source_file *source, struct line_range range)
{
    static const char *const states[] = {[SOURCE_SAME] = "same",
                                         [SOURCE_CHANGED] = "changed",
                                         [SOURCE_NEWER] = "newer",
                                         [SOURCE_MISSING] = "missing"};
    json_object *object = json_object_new_object();

    function_add_json(object, trace, annotation->function);
    json_object_object_add(object, "last_line", json_object_new_int(annotation->text.last_line));
    json_add_text(object, "source_state", states[source->state]);
    json_object_object_add(object, "calls", json_object_new_uint64(annotation->calls));
    json_add_integer(object, "counted_calls", (int64_t)annotation->counted_calls);
    json_add_integer(object, "counted_calls_made", (int64_t)annotation->counted_calls_made);
    duration_add_json(object, trace, "_total", annotation->total);
    json_add_optional(object, "total_error_ns", duration_error_ns(annotation->total),
                      trace_has_wall_time(trace));
    json_add_optional(object, "forked_ns", annotation->forked.wall_ns, trace_has_wall_time(trace));
    if (range.first > 0) {
        struct range_sums sums = annotation_sum(annotation, range);
        json_object *lines = json_add_object(object, "lines");

        json_object_object_add(lines, "calls", json_object_new_uint64(sums.calls));
        duration_add_json(lines, trace, "", range_total(sums));
        json_add_optional(lines, "error_ns", duration_error_ns(range_total(sums)),
                          trace_has_wall_time(trace));
        duration_add_json(lines, trace, "_own", sums.own);
        duration_add_json(lines, trace, "_uncertain", sums.uncertain);
    }
    return object;
}

bool annotation_view_filter(struct trace *trace, GPtrArray *annotations,
                            const struct annotation_view *view, GPtrArray *notes, GError **error)
{
    for (guint i = annotations->len; i-- > 0;) {
        const struct annotation *annotation = annotations->pdata[i];
        const struct function_text *text = &annotation->text;
        const char *name = function_name(trace, annotation->function);

        if (text->definition.file && (!view->lines || (view->range.first <= text->last_line &&
                                                       view->range.last >= text->definition.line)))
            continue;
        if (annotations->len == 1 && text->definition.file)
            g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                        "--lines %s is outside %s, which has lines %d-%d of %s", view->lines, name,
                        text->definition.line, text->last_line, text->definition.file);
        else if (annotations->len == 1 && function_source(trace, annotation->function).file)
            g_set_error(
                error, DWELL_ERROR, DWELL_ERROR_FAILED,
                "only line tables were found for %s; under -gsplit-dwarf its .dwo file must "
                "be in place, and older libdw cannot read one that is compressed with zstd",
                name);
        else if (annotations->len == 1)
            g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                        "%s has no debug data; build %s with -g and record again", name,
                        annotation->function->module_name);
        else if (!text->definition.file)
            text_list_add(notes, "left out %s, which has no debug data", name);
        g_ptr_array_remove_index(annotations, i);
    }
    return annotations->len > 0;
}

static void warn_of_source(struct trace *trace, const struct source_file *source)
{
    if (source->state == SOURCE_MISSING)
        trace_add_warning(trace, "cannot read %s; if it has moved, use --source-map OLD=NEW",
                          source->path);
    else if (source->state == SOURCE_CHANGED)
        trace_add_warning(trace, "%s has changed since it was compiled, so lines may not match",
                          source->path);
    else if (source->state == SOURCE_NEWER)
        trace_add_warning(trace,
                          "%s is newer than the trace; if it has changed, lines may not match",
                          source->path);
}

void annotation_view_write(FILE *stream, struct trace *trace, const GPtrArray *annotations,
                           const struct annotation_view *view, const struct walk_summary *summary)
{
    g_autoptr(Table) table = table_create(stream, view->format);
    json_object *functions = json_object_new_array();

    add_columns(table);
    for (guint i = 0; i < annotations->len; i++) {
        const struct annotation *annotation = annotations->pdata[i];
        g_autoptr(SourceFile) source =
            source_file_open(trace, &annotation->text, view->source_maps);

        warn_of_source(trace, source);
        if (format_is_for_people(view->format)) {
            fputs(i > 0 ? "\n" : "", stream);
            write_source(stream, trace, annotation, source, view->range);
        } else {
            write_rows(table, trace, annotation, source, view->range);
            json_object_array_add(functions,
                                  annotation_json(trace, annotation, source, view->range));
        }
    }
    table_field(table, "functions", functions);
    table_fields(table, summary_json(trace, summary));
    if (!format_is_for_people(view->format))
        table_finish(table);
}

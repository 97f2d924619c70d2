#include "output/annotation_text.h"

#include "common/base/compare.h"
#include "output/annotation_notes.h"
#include "output/cells.h"
#include "output/notices.h"

#include <string.h>

enum {
    OWN_ROWS_MAX = 3,
    HOTTEST_MAX = 5,
    INLINED_MAX = 10,
    /* A line is cold if it has less than this part of the time. */
    COLD_DIVISOR = 200,
    CONTEXT_LINES = 2,
    FOLDED_LINES_MIN = 4,
};

struct listing {
    struct table *table;
    struct trace *trace;
    const struct annotation *annotation;
    const struct source_file *source;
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

static void add_columns(const struct listing *listing, const char *title)
{
    const struct annotation *annotation = listing->annotation;

    column_wall(listing->table, listing->trace, NULL, "Share", COLUMN_PERCENT);
    column_wall(listing->table, listing->trace, NULL, "Wall", COLUMN_DURATION);
    column_cpu(listing->table, listing->trace, NULL, "CPU");
    table_column(listing->table, NULL, annotation->is_sampled ? "Error" : NULL, COLUMN_DURATION);
    table_column(listing->table, NULL, annotation->has_sites ? "Count" : NULL, COLUMN_COUNT);
    table_column(listing->table, NULL, "Line", COLUMN_ID);
    table_column(listing->table, NULL, title, COLUMN_TEXT);
}

enum { NUMBER_COLUMNS = 5 };

static void write_numbers(const struct listing *listing, const struct annotation_part *part)
{
    if (part->kind == PART_WAITING && annotation_shares_cpu(listing->annotation))
        cells_blank(listing->table, 1);
    else
        table_real(listing->table, annotation_share(listing->annotation, part->time));
    cells_duration(listing->table, listing->trace, part->time);
    table_integer(listing->table, duration_error_ns(part->time));
    if (part->count > 0 || !listing->annotation->is_sampled)
        table_integer(listing->table, (int64_t)part->count);
    else
        cells_blank(listing->table, 1);
}

static bool is_cold(const struct listing *listing, struct duration time)
{
    return !(annotation_share(listing->annotation, time) * COLD_DIVISOR >= 1);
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
    /* Where samples have placed the CPU time, only the waiting is left. */
    const char *what = listing->annotation->is_sampled ? "waiting" : "own time";

    while (listing->annotation->is_sampled && own.first < own.end && own.end[-1].time.wall_ns == 0)
        own.end--;
    for (int row = 1; own.first < own.end; own.first++, row++) {
        if (row == OWN_ROWS_MAX && own.end - own.first > 1) {
            struct annotation_part rest = sum_parts(own);
            g_autofree char *remark = g_strdup_printf("~ %s since other lines", what);

            write_numbers(listing, &rest);
            write_remark(listing, indent, remark);
            return;
        }

        g_autofree char *remark =
            own.first->from_line > 0
                ? g_strdup_printf("~ %s since line %d", what, own.first->from_line)
                : g_strdup_printf("~ %s since an unknown line", what);
        write_numbers(listing, own.first);
        write_remark(listing, indent, remark);
    }
}

static void write_callees(const struct listing *listing, struct parts calls, bool is_alone,
                          int indent)
{
    for (const struct annotation_part *call = calls.first; call < calls.end; call++) {
        if (!call->callee)
            continue;

        g_autofree char *remark = g_strdup_printf(
            "-> %s%s%s", function_name(listing->trace, call->callee),
            call->is_inlined ? " (inlined)" : "",
            call->callee == listing->annotation->function ? " (its time is on these lines)" : "");

        /* The only callee of a line would repeat that line's numbers. */
        if (is_alone)
            cells_blank(listing->table, NUMBER_COLUMNS);
        else
            write_numbers(listing, call);
        write_remark(listing, indent, remark);
    }
}

static void write_line(const struct listing *listing, struct parts *rest, int line,
                       const char *text)
{
    struct parts own = take_parts(rest, line, PART_OWN);
    struct parts sampled = take_parts(rest, line, PART_SAMPLED);
    struct parts calls = take_parts(rest, line, PART_CALL), both = {sampled.first, calls.end};
    struct annotation_part sum = sum_parts(both);
    g_autofree char *expanded = text_expand_tabs(text ? text : "");
    int indent = (int)strspn(expanded, " ");

    write_own_time(listing, own, indent);
    if (both.first == both.end && line == 0 && listing->annotation->is_sampled)
        return;
    if (both.first < both.end)
        write_numbers(listing, &sum);
    else
        cells_blank(listing->table, NUMBER_COLUMNS);
    cell_integer(listing->table, line, line > 0);
    table_text(listing->table, expanded);
    write_callees(listing, both, both.end - both.first == 1 && calls.first < calls.end,
                  indent + INDENT_WIDTH);
}

static void write_without_line(const struct listing *listing, struct parts *rest)
{
    static const char *const labels[PART_KINDS] = {[PART_UNSAMPLED] = "(no samples)",
                                                   [PART_WAITING] = "(waiting)",
                                                   [PART_UNTIMED] = "(calls that were not timed)"};

    if (rest->first < rest->end && rest->first->line == 0 && !labels[rest->first->kind])
        write_line(listing, rest, 0, "(no known line)");
    for (; rest->first < rest->end && rest->first->line == 0; rest->first++) {
        write_numbers(listing, rest->first);
        write_remark(listing, 0, labels[rest->first->kind]);
    }
}

/* Removes the parts up to line `last` from the front of `rest`, and returns their sum. */
static struct annotation_part take_sum(struct parts *rest, int last)
{
    struct parts taken = {rest->first, rest->first};

    while (taken.end < rest->end && taken.end->line <= last)
        taken.end++;
    rest->first = taken.end;

    struct annotation_part sum = sum_parts(taken);
    sum.line = last;
    return sum;
}

/* A part for each line that is not cold, in order. The waiting on the way to a line is not that
 * line's, so it counts only `with_waiting`. */
static GArray *list_hot_lines(const struct listing *listing, bool with_waiting)
{
    GArray *lines = g_array_new(false, false, sizeof(struct annotation_part));

    for (struct parts rest = all_parts(listing->annotation); rest.first < rest.end;) {
        int line = rest.first->line;

        if (!with_waiting)
            take_parts(&rest, line, PART_OWN);

        struct annotation_part sum = take_sum(&rest, line);
        if (sum.line > 0 && !is_cold(listing, sum.time))
            g_array_append_val(lines, sum);
    }
    return lines;
}

/* The last line of the cold stretch that begins at `line`. It is less if there is none. */
static int find_cold_end(const GArray *hot_lines, int line, int last)
{
    for (guint i = 0; i < hot_lines->len; i++) {
        int hot = g_array_index(hot_lines, struct annotation_part, i).line;

        if (hot >= line - CONTEXT_LINES)
            return hot - CONTEXT_LINES - 1;
    }
    return last;
}

static void write_folded(const struct listing *listing, struct parts *rest, int first, int last)
{
    struct annotation_part sum = take_sum(rest, last);
    g_autofree char *remark = g_strdup_printf("... lines %d-%d", first, last);

    sum.count = 0;
    if (sum.time.wall_ns > 0)
        write_numbers(listing, &sum);
    else
        cells_blank(listing->table, NUMBER_COLUMNS);
    write_remark(listing, 0, remark);
}

/* Above each line that makes calls is the function's own time since its previous call, and below a
 * line are its callees. Cold lines are folded unless `hot_lines` is NULL. Returns whether any were.
 */
static bool write_lines(const struct listing *listing, struct line_range range,
                        const GArray *hot_lines)
{
    const struct function_text *text = &listing->annotation->text;
    struct parts rest = all_parts(listing->annotation);
    int line = MAX(range.first, text->definition.line);
    int last = MIN(range.first > 0 ? range.last : G_MAXINT - 1, text->last_line);
    bool has_folded = false;

    if (range.first == 0)
        write_without_line(listing, &rest);

    /* #line can put a call before the function's beginning, and far beyond the file's end. */
    while (rest.first < rest.end && rest.first->line < MAX(range.first, 1))
        rest.first++;
    if (rest.first < rest.end)
        line = MIN(line, rest.first->line);
    for (int first = line; line <= last;) {
        int cold_end = hot_lines && line > first ? find_cold_end(hot_lines, line, last) : 0;

        if (cold_end - line + 1 >= FOLDED_LINES_MIN) {
            write_folded(listing, &rest, line, cold_end);
            line = cold_end;
            has_folded = true;
        } else {
            write_line(listing, &rest, line, source_file_line(listing->source, line));
        }
        if (source_file_line(listing->source, line + 1))
            line++;
        else
            line = rest.first < rest.end ? rest.first->line : G_MAXINT;
    }
    return has_folded;
}

static int compare_times(const void *first, const void *second)
{
    const struct annotation_part *a = first, *b = second;

    return COMPARE(b->time.wall_ns, a->time.wall_ns);
}

/* A part for each inlined function, with the line where it took longest. */
static GArray *list_inlined(const struct annotation *annotation)
{
    GArray *inlined = g_array_new(false, false, sizeof(struct annotation_part));
    g_autoptr(GArray) parts = g_array_copy(annotation->parts);

    g_array_sort(parts, compare_times);
    for (guint i = 0; i < parts->len; i++) {
        const struct annotation_part *part = &g_array_index(parts, struct annotation_part, i);
        struct annotation_part *sums = (struct annotation_part *)inlined->data;
        guint j = 0;

        while (part->is_inlined && j < inlined->len && sums[j].callee != part->callee)
            j++;
        if (part->is_inlined && j == inlined->len) {
            g_array_append_vals(inlined, part, 1);
        } else if (part->is_inlined) {
            sums[j].count += part->count;
            duration_add(&sums[j].time, part->time);
        }
    }
    return inlined;
}

/* Writes the longest of `parts`, each with its callee if it has one, and otherwise its source. */
static void write_ranking(FILE *stream, struct listing listing, const char *title, GArray *parts,
                          guint limit)
{
    g_autoptr(Table) table = listing.table = table_create(stream, FORMAT_TABLE);

    if (parts->len == 0)
        return;
    g_array_sort(parts, compare_times);
    add_columns(&listing, title);
    for (guint i = 0; i < MIN(parts->len, limit); i++) {
        const struct annotation_part *part = &g_array_index(parts, struct annotation_part, i);
        const char *text = part->callee ? function_name(listing.trace, part->callee)
                                        : source_file_line(listing.source, part->line);
        g_autofree char *expanded = g_strchug(text_expand_tabs(text ? text : ""));

        write_numbers(&listing, part);
        cell_integer(table, part->line, part->line > 0);
        table_text(table, expanded);
    }
    table_finish(table);
    fputc('\n', stream);
}

static void write_opening(FILE *stream, const struct listing *listing)
{
    g_autoptr(Table) notes = table_create(stream, FORMAT_TABLE);
    g_autoptr(GArray) hottest = list_hot_lines(listing, false);
    g_autoptr(GArray) inlined = list_inlined(listing->annotation);

    annotation_note_function(notes, listing->trace, listing->annotation);
    table_finish(notes);
    fputc('\n', stream);
    write_ranking(stream, *listing, "Hottest lines", hottest, HOTTEST_MAX);
    write_ranking(stream, *listing, "Inlined functions, with their hottest line", inlined,
                  INLINED_MAX);
}

void annotation_write_text(FILE *stream, struct trace *trace, const struct annotation *annotation,
                           const struct source_file *source, struct line_range range,
                           bool shows_all)
{
    g_autoptr(Table) table = table_create(stream, FORMAT_TABLE);
    const struct listing listing = {table, trace, annotation, source};
    g_autoptr(GArray) hot_lines =
        annotation->is_sampled && range.first == 0 ? list_hot_lines(&listing, true) : NULL;

    if (hot_lines)
        write_opening(stream, &listing);
    else
        annotation_note_function(table, trace, annotation);
    add_columns(&listing, "Source");
    if (write_lines(&listing, range, shows_all ? NULL : hot_lines))
        table_note(table, "Cold lines are folded; --all shows them.");
    if (range.first > 0)
        annotation_note_range(table, trace, annotation, range);
    notices_explain_marks(table, trace, annotation->is_sampled);
    table_finish(table);
}

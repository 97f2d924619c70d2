#include "output/diff_table.h"

#include "common/base/compare.h"
#include "output/cells.h"
#include "output/diff_json.h"
#include "output/notices.h"

#include <math.h>

enum { FINDINGS_DESCRIBED = 10 };

static bool is_paired(const struct diff_row *row)
{
    return row->verdict != VERDICT_NEW && row->verdict != VERDICT_REMOVED;
}

static void add_columns(struct table *table, const struct diff *diff)
{
    int metric = diff->options.metric;
    bool has_time = metric != METRIC_CALLS;
    unsigned type = !has_time               ? COLUMN_COUNT
                    : metric & METRIC_SHARE ? COLUMN_PERCENT
                                            : COLUMN_DURATION;

    table_column(table, NULL, "Before", type);
    table_column(table, NULL, "After", type);
    table_column(table, NULL, "Change", type | COLUMN_SIGNED);
    table_column(table, NULL, "%", COLUMN_PERCENT | COLUMN_SIGNED);
    table_column(table, NULL,
                 !has_time               ? NULL
                 : metric & METRIC_TOTAL ? "Self"
                                         : "Total",
                 COLUMN_DURATION | COLUMN_SIGNED);
    table_column(table, NULL, has_time ? "Calls" : NULL, COLUMN_COUNT | COLUMN_SIGNED);
    table_column(table, NULL, has_time ? "Cause" : NULL, COLUMN_TEXT);
    table_column(table, NULL, "Verdict", COLUMN_TEXT);
    table_column(table, NULL, "Function", COLUMN_NAME);
}

static void write_value(struct table *table, const struct diff *diff, double value, bool is_known)
{
    if (!is_known)
        table_null(table);
    else if (metric_form(diff->options.metric) == METRIC_SHARE)
        table_real(table, value);
    else
        table_integer(table, llround(value));
}

static void write_cells(struct table *table, const struct diff *diff, const struct diff_row *row,
                        const char *label)
{
    static const enum style styles[] = {
        [VERDICT_UNTESTED] = STYLE_DIM, [VERDICT_SAME] = STYLE_DIM,
        [VERDICT_SLOWER] = STYLE_RED,   [VERDICT_FASTER] = STYLE_GREEN,
        [VERDICT_NEW] = STYLE_YELLOW,   [VERDICT_REMOVED] = STYLE_YELLOW};
    const struct diff_side *before = &row->sides[SIDE_BEFORE], *after = &row->sides[SIDE_AFTER];
    int other = diff->options.metric ^ METRIC_TOTAL;
    bool has_cause =
        diff_is_finding(row) || (row->verdict == VERDICT_UNTESTED && diff_looks_changed(diff, row));

    for (enum side side = 0; side < SIDES; side++) {
        const struct diff_side *own = &row->sides[side];

        cell_mark(table, diff_row_mark(diff, row, side));
        if (diff_side_leaves_out(own, diff->options.metric))
            table_decorate(table, STYLE_PLAIN, MARK_IDLE);
        write_value(table, diff, own->value, own->function || is_paired(row));
    }
    write_value(table, diff, diff_change(row), true);
    table_real(table, is_paired(row) ? diff_change(row) / before->value : NAN);
    table_integer(table, metric_time(other, after->sums.self, after->sums.total).wall_ns -
                             metric_time(other, before->sums.self, before->sums.total).wall_ns);
    cell_integer(table, (int64_t)(after->sums.calls - before->sums.calls),
                 diff_has_exact_calls(row));
    table_text(table, has_cause ? diff_cause(diff, row) : "");
    table_decorate(table, styles[row->verdict], row->doubt == DOUBT_HOOKS ? '~' : 0);
    table_text(table, diff_verdict_word(diff, row));
    table_text(table, label);
}

/* Which rows are chosen first when not all are shown. */
enum priority {
    PRIORITY_FAILED,
    PRIORITY_UNDECIDED,
    PRIORITY_SLOWER,
    PRIORITY_CHANGED,
    PRIORITY_NONE
};

/* A row of the comparison as a line of the table. */
struct line {
    const struct diff_row *row;
    const struct diff_node *node; /* NULL unless call paths are compared. */
    uint32_t id;                  /* The index of the node, or else of the row. */
    enum priority priority;
};

static void write_notes(struct table *table, const GPtrArray *notes, const char *prefix)
{
    for (guint i = 0; i < notes->len; i++)
        table_note(table, "%s%s%s", prefix, (const char *)notes->pdata[i], *prefix ? "." : "");
}

/* Describes the proven changes among `lines`, and returns their number. Pass `gate` if its failures
 * were already written above the table, so that they are not repeated. */
static guint write_findings(struct table *table, const struct diff *diff, const GArray *lines,
                            const char *scope, const struct gate *gate)
{
    guint findings = 0;

    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = &g_array_index(lines, struct line, i);

        if (!diff_is_finding(line->row) || findings++ >= FINDINGS_DESCRIBED ||
            (gate && line->priority == PRIORITY_FAILED))
            continue;

        g_autofree char *label = diff_row_label(diff, line->row);
        g_autofree char *subject = g_strconcat(label, scope, NULL);
        g_autofree char *finding = diff_describe_finding(diff, line->row, subject);

        table_note(table, "%s", finding);
    }
    return findings;
}

/* Says how the sum of all rows changed, proven or not. `gate` is as in write_findings(). */
static void write_whole(struct table *table, const struct diff *diff, const struct gate *gate)
{
    const struct diff_row *whole = &diff->whole;
    g_autofree char *label = diff_row_label(diff, whole);

    if (gate && (g_ptr_array_find(gate->failed, whole, NULL) ||
                 g_ptr_array_find(gate->undecided, whole, NULL)))
        return;
    if (diff_is_finding(whole)) {
        g_autofree char *finding = diff_describe_finding(diff, whole, label);

        table_note(table, "%s", finding);
    } else if (diff->rows->len > 0 && metric_form(diff->options.metric) != METRIC_SHARE) {
        g_autofree char *change = diff_describe_change(diff, whole, label);

        table_note(table, "%s%s.", change,
                   isnan(whole->effect) ? "" : ", which counts as no change");
    }
}

static void explain_doubts(struct table *table, const struct diff *diff, const GArray *lines)
{
    bool has_hook_error = false, has_drift = false, has_spare = false, has_doubtful_time = false;
    bool has_by_cpu = diff->whole.is_by_cpu;

    for (guint i = 0; i < lines->len; i++) {
        const struct diff_row *row = g_array_index(lines, struct line, i).row;

        has_hook_error |= row->doubt == DOUBT_HOOKS;
        has_by_cpu |= row->is_by_cpu && diff_is_finding(row);
        has_drift |= row->doubt == DOUBT_DRIFT;
        has_spare |= row->doubt == DOUBT_SPARE;
        has_doubtful_time |= diff_has_doubtful_time(diff, row);
    }
    if (has_by_cpu)
        table_note(table, "%s", DIFF_NOTE_BY_CPU);
    if (has_doubtful_time)
        table_note(table, "%s", DIFF_NOTE_DOUBTFUL_TIME);
    if (has_drift)
        table_note(table, "drift: %s", diff_describe_doubt(DOUBT_DRIFT));
    if (has_spare)
        table_note(table, "spare: %s", diff_describe_doubt(DOUBT_SPARE));
    if (has_hook_error)
        table_note(table, "~ after a verdict: %s %s", diff_describe_doubt(DOUBT_HOOKS),
                   trace_is_only_patched(diff->sides[SIDE_AFTER].trace)
                       ? "Record both sides with the same --time and --budget."
                       : "'dwell tune' makes that smaller.");
}

/* The two traces usually have the same notices, so only one trace's are written. */
static void write_notices(struct table *table, const struct diff *diff)
{
    const struct diff_trace *before = &diff->sides[SIDE_BEFORE], *after = &diff->sides[SIDE_AFTER];
    g_autoptr(GPtrArray) old = notices_create(before->trace, &before->summary);
    g_autoptr(GPtrArray) new = notices_create(after->trace, &after->summary);

    if (diff->options.metric != METRIC_CALLS)
        write_notes(table, new->len > 0 ? new : old, "");
}

static void write_for_people(struct table *table, enum table_format format, const struct diff *diff,
                             const GArray *lines, const GPtrArray *notes)
{
    g_autoptr(GPtrArray) warnings = diff_warnings(diff);

    write_notices(table, diff);
    write_notes(table, notes, "");
    /* Markdown is for a pull request, whose reader does not see stderr. */
    if (format == FORMAT_MARKDOWN)
        write_notes(table, warnings, "Warning: ");
    add_columns(table, diff);
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = &g_array_index(lines, struct line, i);
        g_autofree char *label =
            line->node ? indented_label(diff_row_name(diff, line->row), line->node->depth)
                       : diff_row_label(diff, line->row);

        /* Browsers collapse spaces, so Markdown shows the indentation with dots. */
        for (char *space = label; format == FORMAT_MARKDOWN && *space == ' '; space += INDENT_WIDTH)
            *space = '.';
        write_cells(table, diff, line->row, label);
    }
}

static json_object *line_json(enum table_format format, const struct diff *diff,
                              const struct line *line)
{
    json_object *object = diff_row_json(format, diff, line->row);

    if (line->node) {
        json_add_integer(object, "id", line->id);
        json_add_integer(object, "parent", line->node->parent);
        json_add_integer(object, "depth", line->node->depth);
    }
    return object;
}

static enum priority priority_of(const struct diff_row *row, const struct gate *gate)
{
    enum gate_result result =
        gate && !gate->has_too_few_runs ? gate_check_row(row, gate->limit) : GATE_PASSED;

    if (result != GATE_PASSED)
        return result == GATE_FAILED ? PRIORITY_FAILED : PRIORITY_UNDECIDED;
    if (row->verdict == VERDICT_SLOWER || (row->verdict == VERDICT_NEW && row->matters))
        return PRIORITY_SLOWER;
    return diff_is_finding(row) || (row->matters && !is_paired(row)) ? PRIORITY_CHANGED
                                                                     : PRIORITY_NONE;
}

static int compare_by_priority(const void *first, const void *second)
{
    const struct line *a = first, *b = second;
    int order = COMPARE(a->priority, b->priority);

    order = order ? order : COMPARE(fabs(diff_change(b->row)), fabs(diff_change(a->row)));
    return order ? order : COMPARE(a->id, b->id);
}

static int compare_by_id(const void *a, const void *b)
{
    return COMPARE(((const struct line *)a)->id, ((const struct line *)b)->id);
}

static struct line line_at(const struct diff *diff, const struct diff_tree *tree,
                           const struct gate *gate, uint32_t id)
{
    const struct diff_row *row =
        tree ? &tree->nodes[id].row : &g_array_index(diff->rows, struct diff_row, id);

    return (struct line){row, tree ? &tree->nodes[id] : NULL, id, priority_of(row, gate)};
}

static void add_ancestors(GArray *lines, const struct diff_tree *tree, const struct gate *gate)
{
    g_autofree bool *is_shown = g_new0(bool, tree->count);

    for (guint i = 0; i < lines->len; i++)
        is_shown[g_array_index(lines, struct line, i).id] = true;
    for (guint i = 0; i < lines->len; i++) {
        uint32_t parent = g_array_index(lines, struct line, i).node->parent;
        struct line line = line_at(tree->diff, tree, gate, parent);

        if (parent != 0 && !is_shown[parent])
            g_array_append_val(lines, line);
        is_shown[parent] = true;
    }
}

/* The functions whose proven change none of the paths in `lines` shows, by priority. A function's
 * time may be spread over paths that are each too small or too noisy to prove it. */
static GArray *find_unshown_changes(const struct diff *diff, const struct gate *gate,
                                    const GArray *lines)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(struct line));

    for (uint32_t id = 0; id < diff->rows->len; id++) {
        struct line line = line_at(diff, NULL, gate, id);
        bool is_unshown = diff_is_finding(line.row);

        for (guint i = 0; is_unshown && i < lines->len; i++) {
            const struct line *path = &g_array_index(lines, struct line, i);

            is_unshown =
                path->row->sides[SIDE_AFTER].function != line.row->sides[SIDE_AFTER].function ||
                path->row->verdict != line.row->verdict || path->priority > line.priority;
        }
        if (is_unshown)
            g_array_append_val(functions, line);
    }
    g_array_sort(functions, compare_by_priority);
    return functions;
}

static void write_lines(struct table *table, enum table_format format, const struct diff *diff,
                        const struct diff_tree *tree, const struct gate *gate, const GArray *lines)
{
    guint left_out = (tree ? tree->count - 1 : diff->rows->len) - lines->len;
    bool is_tested = tree ? tree->is_tested : diff->is_tested;

    if (format_is_for_people(format)) {
        g_autoptr(GPtrArray) notes = diff_notes(diff, tree);
        g_autofree char *more = text_quantity(left_out, "more row", "more rows");
        const struct gate *gate_above = format == FORMAT_MARKDOWN ? gate : NULL;

        write_for_people(table, format, diff, lines, notes);

        guint findings = write_findings(table, diff, lines, "", gate_above);
        if (tree) {
            g_autoptr(GArray) functions = find_unshown_changes(diff, gate, lines);

            findings += write_findings(table, diff, functions, ", over all its paths,", gate_above);
        }
        if (is_tested && findings == 0 && !diff_is_finding(&diff->whole))
            table_note(table, "No change was proven in what both sides call.");
        write_whole(table, diff, gate_above);
        explain_doubts(table, diff, lines);
        if (left_out > 0)
            table_note(table, "%s; --limit 0 shows all.", more);
        return;
    }
    diff_write_fields(table, diff, is_tested, tree ? tree->runs_needed : diff->runs_needed);
    table_columns_like(
        table, line_json(format, diff,
                         &(struct line){.row = &diff->whole, .node = tree ? tree->nodes : NULL}));
    for (guint i = 0; i < lines->len; i++)
        table_json_row(table, line_json(format, diff, &g_array_index(lines, struct line, i)));
}

void diff_write(struct table *table, enum table_format format, const struct diff *diff,
                const struct diff_tree *tree, const struct gate *gate, guint limit)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct line));

    for (uint32_t id = tree ? 1 : 0; id < (tree ? tree->count : diff->rows->len); id++) {
        struct line line = line_at(diff, tree, gate, id);

        g_array_append_val(lines, line);
    }
    g_array_sort(lines, compare_by_priority);
    if (limit > 0 && limit < lines->len)
        g_array_set_size(lines, limit);
    if (tree)
        add_ancestors(lines, tree, gate);
    /* The reader of a pull request wants the regressions first. */
    if (tree || format != FORMAT_MARKDOWN)
        g_array_sort(lines, compare_by_id);
    write_lines(table, format, diff, tree, gate, lines);
}

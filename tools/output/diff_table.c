#include "output/diff_table.h"

#include "analysis/diff/statistics.h"
#include "output/cells.h"
#include "output/diff_json.h"

#include <math.h>

enum { FINDINGS_DESCRIBED = 10 };

static bool is_paired(const struct diff_row *row)
{
    return row->verdict != VERDICT_NEW && row->verdict != VERDICT_REMOVED;
}

static bool must_be_shown(const struct diff_row *row)
{
    return diff_is_finding(row) || (row->matters && !is_paired(row));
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

static bool looks_changed(const struct diff *diff, const struct diff_row *row)
{
    return fabs(diff_change(row)) > diff->options.min_effect * row->sides[SIDE_BEFORE].value;
}

/* People are told why a row counts as the same when its figures do not look it. */
static const char *verdict_word(const struct diff *diff, const struct diff_row *row)
{
    if (row->verdict != VERDICT_SAME)
        return verdict_names[row->verdict];
    if (!row->matters)
        return "small";
    return looks_changed(diff, row) ? "noise" : verdict_names[row->verdict];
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
        diff_is_finding(row) || (row->verdict == VERDICT_UNTESTED && looks_changed(diff, row));

    write_value(table, diff, before->value, before->function);
    write_value(table, diff, after->value, after->function);
    write_value(table, diff, diff_change(row), true);
    table_real(table, is_paired(row) ? diff_change(row) / before->value : NAN);
    table_integer(table, metric_time(other, after->sums.self, after->sums.total).wall_ns -
                             metric_time(other, before->sums.self, before->sums.total).wall_ns);
    table_integer(table, (int64_t)(after->sums.calls - before->sums.calls));
    table_text(table, has_cause ? diff_cause(diff, row) : "");
    table_decorate(table, styles[row->verdict], row->is_unsure ? '~' : 0);
    table_text(table, verdict_word(diff, row));
    table_text(table, label);
}

/* What is shown, in order, with one of these for each row. */
struct line {
    const struct diff_row *row;
    const struct diff_node *node; /* In a tree. */
    uint32_t id;
};

static void write_notes(struct table *table, const GPtrArray *notes, const char *prefix)
{
    for (guint i = 0; i < notes->len; i++)
        table_note(table, "%s%s%s", prefix, (const char *)notes->pdata[i], *prefix ? "." : "");
}

static void write_findings(struct table *table, const struct diff *diff, const GArray *lines,
                           bool is_tested)
{
    guint findings = 0;
    bool has_unsure = false;

    for (guint i = 0; i < lines->len; i++) {
        const struct diff_row *row = g_array_index(lines, struct line, i).row;

        has_unsure |= row->is_unsure;
        if (diff_is_finding(row) && findings++ < FINDINGS_DESCRIBED) {
            g_autofree char *finding = diff_describe_finding(diff, row, diff_row_name(diff, row));

            table_note(table, "%s", finding);
        }
    }
    if (diff_is_finding(&diff->whole)) {
        g_autofree char *finding = diff_describe_finding(diff, &diff->whole, "The sum of all rows");

        table_note(table, "%s", finding);
    } else if (is_tested && findings == 0) {
        table_note(table, "Nothing that both sides call changed by more than noise.");
    }
    if (has_unsure)
        table_note(table, "~ The change is within the error of the correction for the tracer's "
                          "own cost; 'dwell tune' makes that smaller.");
}

/* Rows that share a name get their places too. */
static char *label_line(const struct diff *diff, const struct line *line, GHashTable *name_counts)
{
    const char *name = diff_row_name(diff, line->row);
    enum side side = diff_named_side(line->row);

    if (line->node)
        return indented_label(name, line->node->depth);
    if (GPOINTER_TO_UINT(g_hash_table_lookup(name_counts, name)) > 1)
        return function_describe(diff->sides[side].trace, line->row->sides[side].function);
    return g_strdup(name);
}

static void write_for_people(struct table *table, enum table_format format, const struct diff *diff,
                             const GArray *lines, const GPtrArray *notes)
{
    g_autoptr(GHashTable) name_counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) warnings = diff_warnings(diff);

    write_notes(table, notes, "");
    /* The reader of a pull request does not see stderr. */
    if (format == FORMAT_MARKDOWN)
        write_notes(table, warnings, "Warning: ");
    add_columns(table, diff);
    for (guint i = 0; i < lines->len; i++) {
        char *name = (char *)diff_row_name(diff, g_array_index(lines, struct line, i).row);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(name_counts, name));

        g_hash_table_insert(name_counts, name, GUINT_TO_POINTER(count + 1));
    }
    for (guint i = 0; i < lines->len; i++) {
        const struct line *line = &g_array_index(lines, struct line, i);
        g_autofree char *label = label_line(diff, line, name_counts);

        /* Browsers collapse spaces. */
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
        json_add_integer(object, "id", line->id, true);
        json_add_integer(object, "parent", line->node->parent, true);
        json_add_integer(object, "depth", line->node->depth, true);
    }
    return object;
}

static void write_lines(struct table *table, enum table_format format, const struct diff *diff,
                        const struct diff_tree *tree, const GArray *lines)
{
    guint left_out = (tree ? tree->count - 1 : diff->rows->len) - lines->len;
    bool is_tested = tree ? tree->is_tested : diff->is_tested;

    if (format_is_for_people(format)) {
        g_autoptr(GPtrArray) notes = tree ? diff_tree_notes(tree) : diff_notes(diff);
        g_autofree char *more = text_quantity(left_out, "more row", "more rows");

        write_for_people(table, format, diff, lines, notes);
        write_findings(table, diff, lines, is_tested);
        if (left_out > 0)
            table_note(table, "%s; --limit 0 shows all.", more);
        return;
    }
    diff_write_fields(table, diff, is_tested, tree ? tree->runs_needed : diff->runs_needed);
    table_columns_like(
        table, line_json(format, diff, &(struct line){&diff->whole, tree ? tree->nodes : NULL, 0}));
    for (guint i = 0; i < lines->len; i++)
        table_json_row(table, line_json(format, diff, &g_array_index(lines, struct line, i)));
}

void diff_write(struct table *table, enum table_format format, const struct diff *diff, guint limit)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct line));

    for (guint i = 0; i < diff->rows->len; i++) {
        struct line line = {.row = &g_array_index(diff->rows, struct diff_row, i)};

        if (limit == 0 || i < limit || must_be_shown(line.row))
            g_array_append_val(lines, line);
    }
    write_lines(table, format, diff, NULL, lines);
}

/* The least change that is among the `limit` largest, and how many of those have just that. */
static double least_change_shown(const struct diff_tree *tree, guint limit, guint *ties)
{
    g_autofree double *changes = g_new(double, tree->count);

    if (limit == 0 || limit >= tree->count - 1)
        return -1;
    for (uint32_t i = 1; i < tree->count; i++)
        changes[i - 1] = fabs(diff_change(&tree->nodes[i].row));

    g_auto(Series) sorted = series_of(changes, tree->count - 1);
    const double *shown = sorted.values + sorted.count - limit;

    while (*ties < limit && shown[*ties] == shown[0])
        ++*ties;
    return shown[0];
}

void diff_tree_write(struct table *table, enum table_format format, const struct diff_tree *tree,
                     guint limit)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(struct line));
    g_autofree bool *is_shown = g_new0(bool, tree->count);
    guint ties = 0;
    double threshold = least_change_shown(tree, limit, &ties);

    for (uint32_t i = 1; i < tree->count && ties > 0; i++) {
        is_shown[i] = fabs(diff_change(&tree->nodes[i].row)) == threshold;
        ties -= is_shown[i];
    }
    for (uint32_t i = tree->count - 1; i > 0; i--) {
        const struct diff_node *node = &tree->nodes[i];

        is_shown[i] |= fabs(diff_change(&node->row)) > threshold || must_be_shown(&node->row);
        is_shown[node->parent] |= is_shown[i];
    }
    for (uint32_t i = 1; i < tree->count; i++) {
        struct line line = {&tree->nodes[i].row, &tree->nodes[i], i};

        if (is_shown[i])
            g_array_append_val(lines, line);
    }
    write_lines(table, format, tree->diff, tree, lines);
}

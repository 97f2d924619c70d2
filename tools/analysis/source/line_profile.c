#include "analysis/source/line_profile.h"

#include "analysis/choice.h"
#include "analysis/source/code_times.h"
#include "common/base/compare.h"
#include "trace/resolve.h"

int line_rows_compare(struct trace *trace, const struct line_row *a, const struct line_row *b)
{
    int order = COMPARE(a->kind, b->kind);

    if (order == 0)
        order = g_strcmp0(a->line.file, b->line.file);
    if (order == 0)
        order = COMPARE(a->line.line, b->line.line);
    return order ? order : function_compare(trace, a->row.function, b->row.function);
}

static int compare_rows(const void *first, const void *second, void *trace)
{
    const struct line_row *a = first, *b = second;
    int order = line_rows_compare(trace, a, b);

    if (order != 0 || !a->inlined || !b->inlined)
        return order ? order : COMPARE(a->inlined != NULL, b->inlined != NULL);
    return function_compare(trace, a->inlined, b->inlined);
}

static void merge_rows(struct trace *trace, GArray *rows)
{
    struct line_row *items = (struct line_row *)rows->data;
    guint count = 0;

    g_array_sort_with_data(rows, compare_rows, trace);
    for (guint i = 0; i < rows->len; i++) {
        if (count > 0 && line_rows_compare(trace, &items[count - 1], &items[i]) == 0)
            profile_sums_add(&items[count - 1].row.sums, &items[i].row.sums);
        else
            items[count++] = items[i];
    }
    g_array_set_size(rows, count);
}

static void add_row(GArray *rows, struct line_row row, struct duration time)
{
    row.row.sums.self = row.row.sums.total = time;
    if (time.wall_ns > 0)
        g_array_append_val(rows, row);
}

static bool is_hidden(struct trace *trace, const struct function *function, const void *query)
{
    return query_visibility(query, trace, function) == VISIBILITY_FOLDED;
}

/* `frames` are those of some code that ran in the self time of `owner`. */
static struct line_row find_line(struct choice *hidden, const struct function *owner,
                                 const GArray *frames)
{
    const struct code_frame *first = (const void *)frames->data, *frame = first + frames->len;
    struct line_row row = {LINE_HIDDEN, .row.function = owner};
    bool holds_owner = false;

    for (guint i = 0; i < frames->len; i++)
        holds_owner |= functions_are_namesakes(hidden->trace, first[i].function, owner->id);
    if (!holds_owner && choice_has(hidden, first->function))
        return row;
    while (--frame > first && choice_has(hidden, frame->function))
        continue;
    row.kind = frame->line.file && frame->line.line > 0 ? LINE_KNOWN : LINE_UNKNOWN;
    if (row.kind == LINE_KNOWN)
        row.line = frame->line;
    if (row.kind == LINE_KNOWN && frame > first && frame->function != owner->id)
        row.inlined = trace_function(hidden->trace, frame->function);
    return row;
}

GArray *line_profile_create(const struct profile *profile, const struct query *query)
{
    GArray *rows = g_array_new(false, false, sizeof(struct line_row));
    g_autoptr(GHashTable) known = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct code_frame));
    g_autoptr(CodeTimes) times = code_times_create(profile);
    struct choice hidden = {.trace = profile->trace, .test = is_hidden, .context = query};

    for (guint i = 0; i < times->codes->len; i++) {
        const struct code_time *code = &g_array_index(times->codes, struct code_time, i);

        resolve_inlined(profile->trace, known, code->code, frames);
        add_row(rows, find_line(&hidden, trace_function(profile->trace, code->function), frames),
                code->time);
    }
    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);
        int64_t idle_ns = row->sums.idle_self_ns;

        add_row(rows, (struct line_row){LINE_UNSAMPLED, .row.function = row->function},
                times->unsampled[row->function->id]);
        add_row(rows,
                (struct line_row){LINE_WAITING, .row = {.function = row->function,
                                                        .sums = {.idle_self_ns = idle_ns,
                                                                 .idle_total_ns = idle_ns}}},
                duration_wait(row->sums.self));
    }
    choice_deinit(&hidden);
    merge_rows(profile->trace, rows);
    return rows;
}

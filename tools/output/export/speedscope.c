/* speedscope's JSON, with a profile for each clock. The call tree is written as open and close
 * events, which unlike samples take no more room for deep stacks. */
#include "analysis/compare.h"
#include "output/bytes.h"
#include "output/export/export.h"
#include "output/export/labels.h"

struct speedscope {
    struct export_job *job;
    GString *bytes;
    GPtrArray *frames;       /* Functions, in order of first use. */
    uint32_t *frame_numbers; /* By function: its index in `frames` plus 1, or 0. */
};

/* Returns how many outermost paths have any weight. */
static uint32_t negate_outermost(const struct call_tree *tree, int64_t *totals)
{
    uint32_t count = 0;

    for (uint32_t i = 1; i < tree->count; i = call_tree_node(tree, i).end) {
        totals[i] = -totals[i];
        count += totals[i] != 0;
    }
    return count;
}

/* The smallest threshold on a path's total that leaves at most `limit` paths. An outermost path has
 * no caller to take its time, so it always stays, and is negative while the others compete. */
static int64_t choose_min_total(const struct call_tree *tree, int64_t *totals, uint32_t limit)
{
    if (limit == 0 || tree->count - 1 <= limit)
        return 1;

    uint32_t outermost = negate_outermost(tree, totals), room = limit - MIN(outermost, limit);
    int64_t min_total = least_limit_leaving(totals + 1, tree->count - 1, room);

    negate_outermost(tree, totals);
    return MAX(min_total, 1);
}

static void write_event(struct speedscope *out, bool opens, uint32_t function, int64_t at)
{
    GString *bytes = out->bytes;
    uint32_t *number = &out->frame_numbers[function];

    if (*number == 0) {
        g_ptr_array_add(out->frames, (void *)trace_function(out->job->trace, function));
        *number = out->frames->len;
    }
    bytes_flush_batch(bytes, out->job->stream);
    bytes_add_text(bytes, opens ? "\n{\"type\":\"O\",\"frame\":" : "\n{\"type\":\"C\",\"frame\":");
    bytes_add_number(bytes, *number - 1);
    bytes_add_text(bytes, ",\"at\":");
    bytes_add_number(bytes, at);
    bytes_add_text(bytes, "},");
}

/* Returns how many paths were too small to write. The total of an open path becomes its end. */
static uint32_t write_events(struct speedscope *out, const struct call_tree *tree, int64_t *totals,
                             int64_t min_total)
{
    uint32_t open = 0, skipped = 0;
    int64_t at = 0;

    for (uint32_t i = 1; i <= tree->count; i++) {
        for (; open != 0 && call_tree_node(tree, open).end <= i;
             open = call_tree_node(tree, open).parent) {
            at = totals[open];
            write_event(out, false, call_tree_node(tree, open).function, at);
        }
        if (i == tree->count)
            break;
        if (totals[i] >= (open == 0 ? 1 : min_total)) {
            open = i;
            totals[i] += at;
            write_event(out, true, call_tree_node(tree, i).function, at);
        } else {
            skipped += totals[i] > 0;
        }
    }
    return skipped;
}

/* Each item is written with a comma after it. The last comma is still in the buffer, because
 * flushes happen before an item, and is removed here. */
static void close_list(GString *bytes)
{
    if (bytes->str[bytes->len - 1] == ',')
        g_string_truncate(bytes, bytes->len - 1);
    bytes_add_text(bytes, "]");
}

static void write_profile(struct speedscope *out, const struct call_tree *tree, enum weight weight)
{
    g_autofree int64_t *totals = export_sum_weights(tree, weight);
    int64_t min_total = choose_min_total(tree, totals, out->job->limit);

    g_string_append_printf(out->bytes,
                           "\n{\"type\":\"evented\",\"name\":\"%s\",\"unit\":\"%s\","
                           "\"startValue\":0,\"endValue\":%" G_GINT64_FORMAT ",\"events\":[",
                           weight_titles[weight], weight == WEIGHT_CALLS ? "none" : "nanoseconds",
                           totals[0]);

    uint32_t skipped = write_events(out, tree, totals, min_total);
    close_list(out->bytes);
    bytes_add_text(out->bytes, "},");
    if (skipped > 0)
        text_list_add(
            out->job->notes, "%s: merged %s paths below %s into their callers; --limit 0 keeps all",
            weight_names[weight], text_count(skipped).text, weight_text(weight, min_total).text);
}

static void write_frames(struct speedscope *out, char **labels)
{
    for (guint i = 0; i < out->frames->len; i++) {
        const struct function *function = out->frames->pdata[i];
        struct source_line source = function_source(out->job->trace, function);

        bytes_flush_batch(out->bytes, out->job->stream);
        bytes_add_text(out->bytes, "\n{\"name\":");
        bytes_add_json(out->bytes, labels[function->id]);
        if (source.file) {
            bytes_add_text(out->bytes, ",\"file\":");
            bytes_add_json(out->bytes, source.file);
            g_string_append_printf(out->bytes, ",\"line\":%d", source.line);
        }
        bytes_add_text(out->bytes, "},");
    }
    close_list(out->bytes);
}

void export_speedscope(struct export_job *job)
{
    g_autoptr(CallTree) tree = export_call_tree(job);
    g_auto(GStrv) labels = labels_create_distinct(job->trace);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_autofree uint32_t *frame_numbers = g_new0(uint32_t, trace_function_count(job->trace));
    g_autoptr(GString) bytes =
        g_string_new("{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                     "\"exporter\":\"dwell@" DWELL_VERSION "\",\"name\":");
    struct speedscope out = {job, bytes, frames, frame_numbers};
    int profiles = 0, active = 0;

    /* The format has no place for a comment, but the viewer shows the name. */
    g_autoptr(GString) name = g_string_new(export_title(job->trace));

    for (guint i = 0; i < job->notices->len; i++)
        g_string_append_printf(name, " - %s", (const char *)job->notices->pdata[i]);
    bytes_add_json(bytes, name->str);
    bytes_add_text(bytes, ",\"profiles\":[");
    for (enum weight weight = 0; weight < WEIGHTS; weight++) {
        if (!weight_is_recorded(weight, job->trace))
            continue;
        write_profile(&out, tree, weight);
        active = weight == job->weight ? profiles : active;
        profiles++;
    }
    close_list(bytes);
    g_string_append_printf(bytes, ",\"activeProfileIndex\":%d,\"shared\":{\"frames\":[", active);
    write_frames(&out, labels);
    bytes_add_text(bytes, "}}\n");
    bytes_flush(bytes, job->stream);
}

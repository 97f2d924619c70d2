/* Folded stacks: a line for each path, with its self value, or two values for a comparison. */
#include "output/bytes.h"
#include "output/export/flame.h"
#include "output/export/labels.h"

struct folded {
    struct export_job *job;
    GString *bytes, *path;
    GArray *path_lengths; /* size_t, by depth */
};

/* The format has no escapes, so two things are replaced. A semicolon would separate frames. The
 * space before a number at the end of a name, as in "frame 7", would make that number a value. */
static char *make_frame(char *label)
{
    char *frame = g_strdelimit(label, ";", ':');

    for (size_t end = strlen(frame); end > 0 && strchr("0123456789. ", frame[end - 1]); end--) {
        if (frame[end - 1] == ' ')
            frame[end - 1] = '_';
    }
    return frame;
}

/* Paths come in preorder. */
static void write_path(struct folded *out, uint32_t depth, const char *frame,
                       const int64_t self[SIDES])
{
    GString *bytes = out->bytes, *path = out->path;

    if (depth == out->path_lengths->len)
        g_array_set_size(out->path_lengths, depth + 1);
    bytes_end_at(path, path->str + g_array_index(out->path_lengths, size_t, depth - 1));
    if (depth > 1)
        bytes_add_text(path, ";");
    bytes_add_text(path, frame);
    g_array_index(out->path_lengths, size_t, depth) = path->len;
    if (self[SIDE_BEFORE] == 0 && self[SIDE_AFTER] == 0)
        return;
    bytes_add(bytes, path->str, path->len);
    for (enum side side = out->job->before ? SIDE_BEFORE : SIDE_AFTER; side < SIDES; side++) {
        bytes_add_text(bytes, " ");
        bytes_add_number(bytes, self[side]);
    }
    bytes_add_text(bytes, "\n");
    bytes_flush_batch(bytes, out->job->stream);
}

static void write_tree(struct folded *out)
{
    struct export_job *job = out->job;
    g_autoptr(CallTree) tree = export_call_tree(job);
    g_auto(GStrv) labels = labels_create_distinct(job->trace);

    for (char **label = labels; *label; label++)
        make_frame(*label);
    for (uint32_t i = 1; i < tree->count && !ferror(job->stream); i++) {
        struct call_node node;

        call_tree_read(tree, i, &node);

        int64_t self[SIDES] = {[SIDE_AFTER] = weight_value(job->weight, node.self, node.calls)};

        write_path(out, node.depth, labels[node.function], self);
    }
}

static void write_diff(struct folded *out)
{
    g_autoptr(Flame) flame = flame_from_diff(out->job);

    for (uint32_t i = 1; i < flame->count && !ferror(out->job->stream); i++) {
        g_autofree char *frame = make_frame(g_strdup(flame->nodes[i].label));

        write_path(out, flame->nodes[i].depth, frame, flame->nodes[i].self);
    }
}

void export_folded(struct export_job *job)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GArray) path_lengths = g_array_new(false, true, sizeof(size_t));
    struct folded out = {job, bytes, path, g_array_set_size(path_lengths, 1)};

    (job->before ? write_diff : write_tree)(&out);
    bytes_flush(bytes, job->stream);
}

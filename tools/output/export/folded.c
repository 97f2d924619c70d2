/* Folded stacks: a line for each path, with its self value, or two values for a comparison. */
#include "output/bytes.h"
#include "output/export/flame.h"

/* The format has no escapes, so two things are replaced. A semicolon would separate frames. The
 * space before a number at the end of a name, as in "frame 7", would make that number a value. */
static void add_frame(GString *path, const char *label)
{
    size_t start = path->len;

    bytes_add_text(path, label);

    char *frame = g_strdelimit(path->str + start, ";", ':');
    for (size_t end = path->len - start; end > 0 && strchr("0123456789. ", frame[end - 1]); end--) {
        if (frame[end - 1] == ' ')
            frame[end - 1] = '_';
    }
}

void export_folded(struct export_job *job)
{
    g_autoptr(Flame) flame = flame_create(job);
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GString) path = g_string_new(NULL);
    g_autofree size_t *path_lengths = g_new0(size_t, flame->count);

    for (uint32_t i = 1; i < flame->count && !ferror(job->stream); i++) {
        const struct flame_node *node = &flame->nodes[i];

        g_string_truncate(path, path_lengths[node->parent]);
        if (node->parent != 0)
            bytes_add_text(path, ";");
        add_frame(path, node->label);
        path_lengths[i] = path->len;
        if (node->self[SIDE_BEFORE] == 0 && node->self[SIDE_AFTER] == 0)
            continue;
        bytes_add(bytes, path->str, path->len);
        for (enum side side = job->before ? SIDE_BEFORE : SIDE_AFTER; side < SIDES; side++) {
            bytes_add_text(bytes, " ");
            bytes_add_number(bytes, node->self[side]);
        }
        bytes_add_text(bytes, "\n");
        bytes_flush_batch(bytes, job->stream);
    }
    bytes_flush(bytes, job->stream);
}

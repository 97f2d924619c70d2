#include "analysis/sequence/episodes.h"

#include "common/base/compare.h"

#define CELL_NS_MAX (INT64_C(1) << 62)

static void clear_episode(void *episode)
{
    g_free(((struct episode *)episode)->text);
}

struct episodes episodes_new(guint limit)
{
    GArray *list = g_array_new(false, false, sizeof(struct episode));

    g_array_set_clear_func(list, clear_episode);
    return (struct episodes){.list = list, .cell_ns = 1, .limit = limit, .next_thinning = limit};
}

static int compare_episodes(const void *a, const void *b)
{
    const struct episode *left = a, *right = b;

    if (left->thread != right->thread)
        return COMPARE(left->thread, right->thread);
    if (left->span.start_ns != right->span.start_ns)
        return COMPARE(left->span.start_ns, right->span.start_ns);
    return COMPARE(left->span.end_ns, right->span.end_ns);
}

/* Adds `later` to `earlier` if both lie within one cell. */
static bool absorb(struct episode *earlier, const struct episode *later, int64_t cell_ns)
{
    int64_t end_ns = MAX(earlier->span.end_ns, later->span.end_ns);

    if (cell_ns == 1 || earlier->thread != later->thread ||
        earlier->span.start_ns > later->span.start_ns ||
        earlier->span.start_ns / cell_ns != end_ns / cell_ns)
        return false;
    earlier->span.end_ns = end_ns;
    earlier->wait_ns += later->wait_ns;
    earlier->runnable_ns += later->runnable_ns;
    earlier->paused_ns += later->paused_ns;
    earlier->marks += later->marks;
    return true;
}

static void join_episodes(struct episodes *episodes)
{
    struct episode *items = (void *)episodes->list->data;
    guint remaining = 0;

    for (guint i = 0; i < episodes->list->len; i++) {
        struct episode episode = items[i];

        items[i].text = NULL;
        if (remaining > 0 && absorb(&items[remaining - 1], &episode, episodes->cell_ns))
            clear_episode(&episode);
        else
            items[remaining++] = episode;
    }
    g_array_set_size(episodes->list, remaining);
}

void episodes_thin(struct episodes *episodes)
{
    g_array_sort(episodes->list, compare_episodes);
    join_episodes(episodes);
    while (episodes->list->len > episodes->limit && episodes->cell_ns < CELL_NS_MAX) {
        episodes->cell_ns *= 2;
        join_episodes(episodes);
    }
    episodes->next_thinning = episodes->list->len + episodes->limit;
}

void episodes_add(struct episodes *episodes, struct episode episode, const char *text)
{
    GArray *list = episodes->list;

    if (list->len > 0 &&
        absorb(&g_array_index(list, struct episode, list->len - 1), &episode, episodes->cell_ns))
        return;
    episode.text = g_strdup(text);
    if (g_array_append_val(list, episode)->len > episodes->next_thinning)
        episodes_thin(episodes);
}

void episodes_merge(struct episodes *episodes, struct episodes *part)
{
    gsize count;
    g_autofree struct episode *items = g_array_steal(part->list, &count);

    g_array_append_vals(episodes->list, items, count);
    episodes->cell_ns = MAX(episodes->cell_ns, part->cell_ns);
}

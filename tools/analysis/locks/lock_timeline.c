#include "analysis/locks/lock_timeline.h"

#include "analysis/compare.h"

enum { POINTS_PER_WAIT = POINT_END + 1 };

static int64_t length_ns(const struct lock_wait *wait)
{
    return wait->span.end_ns - wait->span.start_ns;
}

static int64_t choose_least_ns(const GArray *waits, guint most_waits)
{
    g_autofree int64_t *lengths = g_new(int64_t, waits->len);
    size_t count = 0;

    for (guint i = 0; i < waits->len; i++) {
        const struct lock_wait *wait = &g_array_index(waits, struct lock_wait, i);

        if (wait->row)
            lengths[count++] = length_ns(wait);
    }
    return count > most_waits ? least_limit_leaving(lengths, count, most_waits) : 0;
}

static void add_points(GArray *points, const struct query *query, const struct lock_wait *wait,
                       guint arrow)
{
    const struct lock_release *release = wait->ended_by;
    struct lock_point own[] = {
        {wait->thread, wait, wait->span.start_ns, arrow, POINT_BEGIN},
        {wait->thread, wait, wait->span.end_ns, arrow, POINT_END},
        {wait->thread, wait, wait->span.end_ns, arrow, POINT_WAKE},
        {release ? release->thread : NULL, wait, release ? release->when_ns : 0, arrow,
         POINT_RELEASE},
    };
    bool has_arrow = release && query_selects_thread(query, release->thread) &&
                     release->when_ns >= wait->span.start_ns &&
                     release->when_ns <= wait->span.end_ns;

    g_array_append_vals(points, own, has_arrow ? POINTS_PER_WAIT : 2);
}

/* One wait may begin at the moment when another ends. */
static int compare_points(const void *first, const void *second)
{
    const struct lock_point *a = first, *b = second;

    if (a->thread != b->thread)
        return COMPARE(a->thread->index, b->thread->index);
    if (a->when_ns != b->when_ns)
        return COMPARE(a->when_ns, b->when_ns);
    if (a->wait->span.start_ns != b->wait->span.start_ns)
        return COMPARE(a->wait->span.start_ns, b->wait->span.start_ns);
    return COMPARE(a->kind, b->kind);
}

struct lock_timeline lock_timeline_create(const struct locks *locks, const struct query *query,
                                          int64_t least_ns, guint limit)
{
    const GArray *waits = locks->waits.waits;
    struct lock_timeline timeline = {g_array_new(false, false, sizeof(struct lock_point)), least_ns,
                                     0};

    if (least_ns < 0 && limit > 0)
        timeline.least_ns = choose_least_ns(waits, MAX(limit / POINTS_PER_WAIT, 1));
    for (guint i = 0; i < waits->len; i++) {
        const struct lock_wait *wait = &g_array_index(waits, struct lock_wait, i);

        if (wait->row && length_ns(wait) < timeline.least_ns)
            timeline.too_short++;
        else if (wait->row)
            add_points(timeline.points, query, wait, i + 1);
    }
    g_array_sort(timeline.points, compare_points);
    return timeline;
}

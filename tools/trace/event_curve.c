#include "trace/event_curve.h"

#include "common/base/compare.h"
#include "symbols/sorted.h"

struct point {
    int64_t time_ns;
    double rate;   /* Events per ns from here on. Before sorting, the change in that rate. */
    double events; /* All events before this point. */
};

static int compare_points(const void *a, const void *b)
{
    return COMPARE(((const struct point *)a)->time_ns, ((const struct point *)b)->time_ns);
}

GArray *event_curve_create(const struct trace *trace)
{
    GArray *curve = g_array_new(FALSE, FALSE, sizeof(struct point));

    for (guint i = 0; i < trace->threads->len; i++) {
        const GArray *blocks = ((const struct thread *)trace->threads->pdata[i])->blocks;

        for (guint k = 0; k < blocks->len; k++) {
            const struct block_entry *block = &g_array_index(blocks, struct block_entry, k);
            const struct point ends[] = {{block->span.start_ns, block_event_rate(block), 0},
                                         {block->span.end_ns, -block_event_rate(block), 0}};

            g_array_append_vals(curve, ends, G_N_ELEMENTS(ends));
        }
    }
    g_array_sort(curve, compare_points);
    for (guint i = 1; i < curve->len; i++) {
        struct point *point = &g_array_index(curve, struct point, i);

        point->rate += point[-1].rate;
        point->events =
            point[-1].events + point[-1].rate * (double)(point->time_ns - point[-1].time_ns);
    }
    return curve;
}

static double events_before(const GArray *curve, int64_t time_ns)
{
    const struct point *points = (const void *)curve->data;
    guint count = count_up_to(curve, &(struct point){.time_ns = time_ns}, compare_points);

    if (count == 0)
        return 0;
    return points[count - 1].events +
           points[count - 1].rate * (double)(time_ns - points[count - 1].time_ns);
}

double event_curve_count(const GArray *curve, struct span span)
{
    return events_before(curve, span.end_ns) - events_before(curve, span.start_ns);
}

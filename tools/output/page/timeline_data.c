#include "output/page/timeline_data.h"

#include "output/cells.h"

/* A start is written as the time since the previous start, which takes fewer digits. */
static void put_span(json_object *table, uint32_t thread, struct span span, int64_t *previous_ns)
{
    put_integer(table, "thread", thread);
    put_integer(table, "start_ns", span.start_ns - *previous_ns);
    put_integer(table, "length_ns", span.end_ns - span.start_ns);
    *previous_ns = span.start_ns;
}

static void add_lanes(json_object *table, const GArray *lanes)
{
    int64_t previous_ns = 0;

    for (guint i = 0; i < lanes->len; i++) {
        const struct lane *lane = &g_array_index(lanes, struct lane, i);
        const struct process *process = lane->thread->process;
        g_autofree char *label = thread_label(lane->thread);

        put_span(table, lane->thread->index, lane->span, &previous_ns);
        put_text(table, "name", label);
        put_integer(table, "tid", lane->thread->tid);
        put_text(table, "program", process->name);
        put_integer(table, "pid", process->facts.pid);
        put_integer(table, "run", process->run->index + 1);
    }
}

static void add_slices(json_object *table, struct function_table *functions, const GArray *slices)
{
    int64_t previous_ns = 0;

    for (guint i = 0; i < slices->len; i++) {
        const struct slice *slice = &g_array_index(slices, struct slice, i);

        put_span(table, slice->thread, slice->span, &previous_ns);
        put_integer(table, "row", function_table_row(functions, slice->function));
        put_integer(table, "depth", slice->depth);
        put_integer(table, "cuts", slice->cuts);
        put_values(table, functions->graph->trace, values_of(slice->values));
        put_integer(table, "wall_ns", slice->wall_ns);
        put_integer(table, "wait_ns", slice->wait_ns);
    }
}

static void add_episodes(json_object *table, const GArray *episodes)
{
    int64_t previous_ns = 0;

    for (guint i = 0; i < episodes->len; i++) {
        const struct episode *episode = &g_array_index(episodes, struct episode, i);

        put_span(table, episode->thread, episode->span, &previous_ns);
        if (episode->marks > 0) {
            put_text(table, "text", episode->text);
            put_integer(table, "count", (int64_t)episode->marks);
        } else {
            put_integer(table, "wait_ns", episode->wait_ns);
            put_integer(table, "runnable_ns", episode->runnable_ns);
            put_integer(table, "paused_ns", episode->paused_ns);
        }
    }
}

void timeline_data_add(json_object *data, struct function_table *functions,
                       const struct timeline *timeline)
{
    json_object *object = json_add_object(data, "timeline");

    json_add_integer(object, "start_ns", timeline->span.start_ns);
    json_add_integer(object, "length_ns", MAX(timeline->span.end_ns - timeline->span.start_ns, 1));
    json_add_integer(object, "slice_ns_min", timeline->slice_ns_min);
    json_add_integer(object, "wait_cell_ns", timeline->waits.cell_ns);
    json_add_integer(object, "mark_cell_ns", timeline->marks.cell_ns);
    json_add_integer(object, "depth_limit", timeline->is_too_deep ? TIMELINE_DEPTH_MAX : 0);
    json_add_integer(object, "omitted_threads", timeline->omitted_threads);
    add_lanes(json_add_object(object, "lanes"), timeline->lanes);
    add_slices(json_add_object(object, "slices"), functions, timeline->slices);
    add_episodes(json_add_object(object, "waits"), timeline->waits.list);
    add_episodes(json_add_object(object, "marks"), timeline->marks.list);
}

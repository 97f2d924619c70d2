#include "analysis/sequence/timeline.h"

#include "common/base/compare.h"
#include "trace/walk_values.h"

static int64_t length_ns(struct span span)
{
    return span.end_ns - span.start_ns;
}

static struct timeline *timeline_with(GArray *is_drawn)
{
    struct timeline *timeline = g_new(struct timeline, 1);

    *timeline = (struct timeline){.lanes = g_array_new(false, false, sizeof(struct lane)),
                                  .slices = g_array_new(false, false, sizeof(struct slice)),
                                  .waits = episodes_new(TIMELINE_WAITS_MAX),
                                  .marks = episodes_new(TIMELINE_MARKS_MAX),
                                  .is_drawn = is_drawn,
                                  .next_thinning = TIMELINE_SLICES_MAX};
    return timeline;
}

static int compare_lanes_by_length(const void *a, const void *b)
{
    return COMPARE(length_ns(((const struct lane *)b)->span),
                   length_ns(((const struct lane *)a)->span));
}

static int compare_lanes_by_thread(const void *a, const void *b)
{
    return COMPARE(((const struct lane *)a)->thread->index,
                   ((const struct lane *)b)->thread->index);
}

static struct span intersect(struct span a, struct span b)
{
    return (struct span){MAX(a.start_ns, b.start_ns), MIN(a.end_ns, b.end_ns)};
}

static void add_pauses(struct timeline *timeline, const struct lane *lane)
{
    const GArray *pauses = lane->thread->process->pauses;

    for (guint i = 0; i < pauses->len; i++) {
        struct span span = intersect(g_array_index(pauses, struct span, i), lane->span);
        struct episode pause = {
            .thread = lane->thread->index, .span = span, .paused_ns = length_ns(span)};

        if (pause.paused_ns > 0)
            episodes_add(&timeline->waits, pause, NULL);
    }
}

struct timeline *timeline_new(const struct trace *trace, const struct query *query)
{
    struct timeline *timeline = timeline_with(g_array_new(false, true, sizeof(bool)));
    GArray *lanes = timeline->lanes;

    timeline->span = query_range(query, trace);
    for (guint i = 0; i < trace->threads->len; i++) {
        const struct thread *thread = trace->threads->pdata[i];
        struct lane lane = {thread, intersect(thread->span, timeline->span)};

        lane.span.start_ns = MAX(lane.span.start_ns, thread->process->kept_from_ns);
        if (length_ns(lane.span) > 0 && query_selects_thread(query, thread))
            g_array_append_val(lanes, lane);
    }
    if (lanes->len > TIMELINE_THREADS_MAX) {
        timeline->omitted_threads = lanes->len - TIMELINE_THREADS_MAX;
        g_array_sort(lanes, compare_lanes_by_length);
        g_array_set_size(lanes, TIMELINE_THREADS_MAX);
        g_array_sort(lanes, compare_lanes_by_thread);
    }
    g_array_set_size(timeline->is_drawn, trace->threads->len);
    for (guint i = 0; i < lanes->len; i++) {
        const struct lane *lane = &g_array_index(lanes, struct lane, i);

        g_array_index(timeline->is_drawn, bool, lane->thread->index) = true;
        add_pauses(timeline, lane);
    }
    return timeline;
}

struct timeline *timeline_fork(const struct timeline *timeline)
{
    return timeline_with(g_array_ref(timeline->is_drawn));
}

void timeline_destroy(struct timeline *timeline)
{
    for (guint i = 0; i < timeline->slices->len; i++)
        g_clear_pointer(&g_array_index(timeline->slices, struct slice, i).values,
                        g_byte_array_unref);
    g_array_unref(timeline->lanes);
    g_array_unref(timeline->slices);
    g_array_unref(timeline->waits.list);
    g_array_unref(timeline->marks.list);
    g_array_unref(timeline->is_drawn);
    g_free(timeline);
}

static bool is_drawn(const struct timeline *timeline, const struct walk *walk)
{
    return g_array_index(timeline->is_drawn, bool, walk->thread->index);
}

void timeline_begin(struct timeline *timeline, const struct walk *walk)
{
    timeline->range_start_ns = walk->now_ns;
}

void timeline_wait(struct timeline *timeline, const struct walk *walk, int64_t since_ns,
                   struct duration wait)
{
    struct episode episode = {.thread = walk->thread->index,
                              .span = {since_ns, walk->now_ns},
                              .wait_ns = wait.wait_ns,
                              .runnable_ns = wait.runnable_ns};

    if (is_drawn(timeline, walk))
        episodes_add(&timeline->waits, episode, NULL);
}

void timeline_mark(struct timeline *timeline, const struct walk *walk, const char *text)
{
    struct episode mark = {
        .thread = walk->thread->index, .span = {walk->now_ns, walk->now_ns}, .marks = 1};

    if (is_drawn(timeline, walk))
        episodes_add(&timeline->marks, mark, text);
}

/* Cut slices are not dropped, since their full length is not known yet. Returns how many uncut
 * slices remain. */
static guint drop_short_slices(struct timeline *timeline)
{
    struct slice *slices = (void *)timeline->slices->data;
    guint remaining = 0, cut = 0;

    for (guint i = 0; i < timeline->slices->len; i++) {
        bool is_cut = slices[i].is_cut_at_start || slices[i].is_cut_at_end;

        cut += is_cut;
        if (!slices[i].is_joined && (is_cut || length_ns(slices[i].span) >= timeline->slice_ns_min))
            slices[remaining++] = slices[i];
        else
            g_clear_pointer(&slices[i].values, g_byte_array_unref);
    }
    g_array_set_size(timeline->slices, remaining);
    return remaining - cut;
}

/* The next of 0, 1, 2, 5, 10, 20 and so on. */
static int64_t next_round_number(int64_t number)
{
    int64_t digit = number;

    while (digit >= 10)
        digit /= 10;
    return digit == 2 ? number / 2 * 5 : MAX(number * 2, 1);
}

static void thin_slices(struct timeline *timeline)
{
    while (drop_short_slices(timeline) > TIMELINE_SLICES_MAX)
        timeline->slice_ns_min = next_round_number(timeline->slice_ns_min);
    timeline->next_thinning = timeline->slices->len + TIMELINE_SLICES_MAX / 2;
}

static uint8_t cuts_of(const struct call *call)
{
    bool is_finished = (call->flags & (CALL_ENDED | CALL_UNFINISHED)) == CALL_ENDED;

    return (call->flags & CALL_NEW ? 0 : SLICE_LACKS_START) | (is_finished ? 0 : SLICE_LACKS_END);
}

/* Times cannot tell this, since calls that are shorter than a clock tick have no length. */
static uint16_t count_enclosing(const struct walk *walk, const struct call *call)
{
    uint16_t count = 0;

    while ((call = call_caller(walk, call)) != walk->stack && count < TIMELINE_DEPTH_MAX)
        count += !(call->flags & CALL_ESTIMATED);
    return count;
}

void timeline_leave_slowly(struct timeline *timeline, struct walk *walk, const struct call *call)
{
    uint16_t depth = count_enclosing(walk, call);
    struct slice slice = {
        .thread = walk->thread->index,
        .function = call->function,
        .depth = depth,
        .cuts = cuts_of(call),
        .is_cut_at_start = !(call->flags & CALL_NEW) && call->start_ns == timeline->range_start_ns,
        .is_cut_at_end = !(call->flags & (CALL_ENDED | CALL_SUSPENDED)),
        .span = {call->start_ns, walk->now_ns},
        .wall_ns = call_total(walk, call).wall_ns,
        .wait_ns = call_total(walk, call).wait_ns,
    };

    timeline->is_too_deep |= depth == TIMELINE_DEPTH_MAX;
    if (depth == TIMELINE_DEPTH_MAX || !is_drawn(timeline, walk) || call->flags & CALL_ESTIMATED)
        return;
    values_add(&slice.values, walk_all_values(walk, call));
    if (g_array_append_val(timeline->slices, slice)->len > timeline->next_thinning)
        thin_slices(timeline);
}

void timeline_merge(struct timeline *timeline, struct timeline *part)
{
    g_array_append_vals(timeline->slices, part->slices->data, part->slices->len);
    g_array_set_size(part->slices, 0);
    timeline->slice_ns_min = MAX(timeline->slice_ns_min, part->slice_ns_min);
    timeline->is_too_deep |= part->is_too_deep;
    thin_slices(timeline);
    episodes_merge(&timeline->waits, &part->waits);
    episodes_merge(&timeline->marks, &part->marks);
    timeline_destroy(part);
}

static int compare_slices(const void *a, const void *b)
{
    const struct slice *left = a, *right = b;

    if (left->thread != right->thread)
        return COMPARE(left->thread, right->thread);
    if (left->span.start_ns != right->span.start_ns)
        return COMPARE(left->span.start_ns, right->span.start_ns);
    if (left->depth != right->depth)
        return COMPARE(left->depth, right->depth);
    return COMPARE(left->span.end_ns, right->span.end_ns);
}

/* Joins slices that the edge of a block range cut. This is not the call joiner's rule: a timeline
 * draws each turn of a suspended call apart, and also draws calls whose beginning is outside the
 * trace. thin_slices() drops a piece that was added to an earlier one. */
static void join_cut_slices(GArray *slices)
{
    struct slice *open[TIMELINE_DEPTH_MAX] = {0};

    for (guint i = 0; i < slices->len; i++) {
        struct slice *piece = &g_array_index(slices, struct slice, i), *call = open[piece->depth];
        bool goes_on = piece->is_cut_at_end;

        if (piece->is_cut_at_start && call && call->thread == piece->thread &&
            call->function == piece->function && call->span.end_ns >= piece->span.start_ns) {
            call->span.end_ns = piece->span.end_ns;
            call->cuts = (call->cuts & SLICE_LACKS_START) | (piece->cuts & SLICE_LACKS_END);
            call->wall_ns += piece->wall_ns;
            call->wait_ns += piece->wait_ns;
            values_add(&call->values, values_of(piece->values));
            piece->is_joined = true;
        } else {
            call = piece;
        }
        if (goes_on || piece->is_cut_at_start)
            open[piece->depth] = goes_on ? call : NULL;
        piece->is_cut_at_start = piece->is_cut_at_end = false;
    }
}

void timeline_finish(struct timeline *timeline)
{
    g_array_sort(timeline->slices, compare_slices);
    join_cut_slices(timeline->slices);
    thin_slices(timeline);
    episodes_thin(&timeline->waits);
    episodes_thin(&timeline->marks);
}

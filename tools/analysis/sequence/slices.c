#include "analysis/sequence/slices.h"

#include "trace/walk_values.h"

/* The minimum durations to choose from are 0 and then 10, 20, 50, 100 ns and so on. */
enum { THRESHOLDS = 1 + 3 * 17 };

struct histogram {
    int64_t thresholds_ns[THRESHOLDS];
    uint64_t slices[THRESHOLDS]; /* Counted under the highest threshold that they reach. */
    uint64_t marks;
    uint32_t depth, depth_limit;
};

/* A call's tag. A candidate becomes a slice if it lasts long enough. */
enum slice_class { SLICE_CANDIDATE, SLICE_UNTIMED, SLICE_TOO_DEEP };

static inline enum slice_class classify(const struct call *call, uint32_t depth,
                                        uint32_t depth_limit)
{
    if (call->flags & CALL_ESTIMATED)
        return SLICE_UNTIMED;
    return depth < depth_limit ? SLICE_CANDIDATE : SLICE_TOO_DEEP;
}

WALK_INLINE void histogram_enter(struct walk *walk, struct call *call)
{
    struct histogram *histogram = walk->state;

    call->tag = classify(call, histogram->depth, histogram->depth_limit);
    histogram->depth += call->tag == SLICE_CANDIDATE;
}

WALK_INLINE void histogram_leave(struct walk *walk, struct call *call)
{
    struct histogram *histogram = walk->state;
    size_t level = 0;

    if (call->tag != SLICE_CANDIDATE)
        return;
    while (level + 1 < THRESHOLDS &&
           walk->now_ns - call->start_ns >= histogram->thresholds_ns[level + 1])
        level++;
    histogram->slices[level]++;
    histogram->depth--;
}

WALK_DEFINE_LOOP(histogram_loop, histogram_enter, histogram_leave)

static void histogram_mark(struct walk *walk, G_GNUC_UNUSED const char *text)
{
    ((struct histogram *)walk->state)->marks++;
}

static void *create_histogram(void *result)
{
    const struct histogram *whole = result;
    struct histogram *part = g_new0(struct histogram, 1);

    memcpy(part->thresholds_ns, whole->thresholds_ns, sizeof part->thresholds_ns);
    part->depth_limit = whole->depth_limit;
    return part;
}

static void merge_histogram(void *result, void *state)
{
    struct histogram *whole = result;
    g_autofree struct histogram *part = state;

    for (size_t level = 0; level < THRESHOLDS; level++)
        whole->slices[level] += part->slices[level];
    whole->marks += part->marks;
}

struct slice_limits slices_choose_limits(struct trace *trace, const struct query *query,
                                         uint64_t count, uint32_t depth)
{
    static const struct visitor visitor = {
        WALK_VISIT(histogram_loop, histogram_enter, histogram_leave), .mark = histogram_mark,
        .create = create_histogram, .merge = merge_histogram};
    struct histogram histogram = {.thresholds_ns = {0, 10, 20, 50}, .depth_limit = depth};
    size_t level = THRESHOLDS - 1;

    for (size_t i = 4; i < THRESHOLDS; i++)
        histogram.thresholds_ns[i] = 10 * histogram.thresholds_ns[i - 3];
    walk_trace(trace, NULL, query, &visitor, &histogram);
    for (uint64_t sum = 0; level > 0 && (sum += histogram.slices[level - 1]) <= count;)
        level--;
    return (struct slice_limits){histogram.thresholds_ns[level], depth,
                                 MAX((histogram.marks + count - 1) / count, 1)};
}

struct open_slice {
    uint32_t function;
    struct instant start;
};

struct held_mark {
    struct instant when;
    char text[];
};

struct slicer {
    const struct slice_consumer *consumer;
    void *state;
    struct slice_limits limits;
    struct slice_counts counts;

    const struct thread *thread, *announced_thread;
    int64_t cpu_base_ns;
    struct instant latest;
    struct open_slice *open;
    uint32_t depth, capacity;
    uint32_t begun; /* How many of the open slices the consumer has seen. */
    GQueue marks;   /* struct held_mark: those after the start of a slice that is held back. */
};

/* Blocks are timed one by one, so the walk's time can step back a little between two. */
static inline struct instant read_clocks(struct slicer *slicer, const struct walk *walk)
{
    struct instant *latest = &slicer->latest;

    latest->wall_ns = MAX(latest->wall_ns, walk->now_ns);
    latest->cpu_ns = MAX(latest->cpu_ns, duration_cpu_ns(walk->clock) - slicer->cpu_base_ns);
    return *latest;
}

static void release_marks(struct slicer *slicer, int64_t until_ns)
{
    while (slicer->marks.head) {
        struct held_mark *mark = slicer->marks.head->data;

        if (mark->when.wall_ns > until_ns)
            break;
        slicer->consumer->mark(slicer->state, mark->text, mark->when);
        g_free(g_queue_pop_head(&slicer->marks));
    }
}

static inline void announce_thread(struct slicer *slicer)
{
    if (slicer->announced_thread != slicer->thread) {
        slicer->announced_thread = slicer->thread;
        slicer->consumer->thread(slicer->state, slicer->thread);
    }
}

/* Passes on the beginnings of the open slices that have lasted long enough, and the marks that come
 * before every slice that is still held back. */
static void catch_up(struct slicer *slicer, int64_t now_ns)
{
    announce_thread(slicer);
    for (; slicer->begun < slicer->depth; slicer->begun++) {
        const struct open_slice *slice = &slicer->open[slicer->begun];

        release_marks(slicer, slice->start.wall_ns - 1);
        if (now_ns - slice->start.wall_ns < slicer->limits.min_duration_ns)
            return;
        slicer->consumer->begin(slicer->state, slice->function, slice->start);
    }
    release_marks(slicer, now_ns);
}

WALK_INLINE void slice_enter(struct walk *walk, struct call *call)
{
    struct slicer *slicer = walk->state;

    call->tag = classify(call, slicer->depth, slicer->limits.depth);
    if (G_UNLIKELY(call->tag != SLICE_CANDIDATE)) {
        slicer->counts.untimed += call->tag == SLICE_UNTIMED;
        slicer->counts.too_deep += call->tag == SLICE_TOO_DEEP;
        return;
    }
    if (G_UNLIKELY(slicer->depth == slicer->capacity)) {
        slicer->capacity = 2 * slicer->capacity + 64;
        slicer->open = g_renew(struct open_slice, slicer->open, slicer->capacity);
    }
    slicer->open[slicer->depth++] = (struct open_slice){call->function, read_clocks(slicer, walk)};
}

WALK_INLINE void slice_leave(struct walk *walk, struct call *call)
{
    struct slicer *slicer = walk->state;

    if (G_UNLIKELY(call->tag != SLICE_CANDIDATE))
        return;

    struct instant now = read_clocks(slicer, walk);
    int64_t length_ns = now.wall_ns - slicer->open[slicer->depth - 1].start.wall_ns;

    if (length_ns < slicer->limits.min_duration_ns) {
        slicer->counts.too_short++;
    } else {
        catch_up(slicer, now.wall_ns);
        slicer->consumer->end(slicer->state, call->function, now, call->flags,
                              walk_all_values(walk, call));
        slicer->counts.shown++;
        slicer->begun--;
    }
    slicer->depth--;
}

WALK_DEFINE_LOOP(slice_loop, slice_enter, slice_leave)

static void slice_mark(struct walk *walk, const char *text)
{
    struct slicer *slicer = walk->state;

    if (slicer->counts.marks++ % slicer->limits.mark_stride != 0)
        return;

    size_t bytes = strlen(text) + 1;
    struct held_mark *mark = g_malloc(sizeof *mark + bytes);

    mark->when = read_clocks(slicer, walk);
    memcpy(mark->text, text, bytes);
    g_queue_push_tail(&slicer->marks, mark);
    slicer->counts.marks_shown++;
    catch_up(slicer, mark->when.wall_ns);
}

static void begin_range(struct walk *walk)
{
    struct slicer *slicer = walk->state;

    if (slicer->thread != walk->thread) {
        slicer->thread = walk->thread;
        slicer->cpu_base_ns = duration_cpu_ns(walk->clock);
        slicer->latest = (struct instant){0};
    }
}

static void end_range(struct walk *walk)
{
    release_marks(walk->state, INT64_MAX);
}

struct slice_counts slices_walk(struct trace *trace, const struct query *query,
                                struct slice_limits limits, const struct slice_consumer *consumer,
                                void *state)
{
    static const struct visitor visitor = {WALK_VISIT(slice_loop, slice_enter, slice_leave),
                                           .wants_values = true, .mark = slice_mark,
                                           .begin = begin_range, .end = end_range};
    struct slicer slicer = {.consumer = consumer, .state = state, .limits = limits};
    struct query raw = *query;

    raw.raw = true;

    struct walk *walk = walk_create(trace, &raw, &visitor, &slicer);
    double threads = trace->threads->len;

    for (guint i = 0; i < trace->threads->len && !consumer->has_failed(state); i++) {
        const struct thread *thread = trace->threads->pdata[i];
        guint blocks_done = 0;

        if (!query_selects_thread(query, thread))
            continue;
        for (walk_start(walk, thread); walk_advance(walk) && !consumer->has_failed(state);) {
            if (query->progress)
                query->progress((i + (double)++blocks_done / thread->blocks->len) / threads);
        }
    }
    if (query->progress)
        query->progress(1);
    walk_destroy(walk);
    g_queue_clear_full(&slicer.marks, g_free);
    g_free(slicer.open);
    return slicer.counts;
}

#include "analysis/locks/lock_waits.h"

#include "common/base/compare.h"
#include "symbols/sorted.h"

/* A thread takes about this long to wake. So a signaller that releases the mutex sooner has not
 * kept it waiting. */
enum { WAKING_NS = 50000 };

struct joiner {
    struct lock_waits *result;
    struct lock_wait open; /* Its thread is NULL if there is none. */
    guint thread_first;    /* The first wait of the current thread. */
    const struct thread *thread;
};

/* The end of the wait is not in the trace: the thread was cancelled, or the recording ended or was
 * paused. */
static void cut_open_wait(struct joiner *joiner, int64_t latest_ns)
{
    struct lock_wait *wait = &joiner->open;

    if (!wait->thread)
        return;
    wait->ending = WAIT_UNFINISHED;
    wait->span.end_ns = MIN(latest_ns, wait->thread->span.end_ns);
    for (guint i = 0; i < wait->thread->process->pauses->len; i++) {
        struct span pause = g_array_index(wait->thread->process->pauses, struct span, i);

        if (pause.end_ns > wait->span.start_ns)
            wait->span.end_ns = MIN(wait->span.end_ns, pause.start_ns);
    }
    wait->span.end_ns = MAX(wait->span.end_ns, wait->span.start_ns);
    g_array_append_val(joiner->result->waits, *wait);
    wait->thread = NULL;
}

static void begin_wait(struct joiner *joiner, const struct lock_event *event, enum lock_kind kind)
{
    cut_open_wait(joiner, event->when_ns);
    joiner->open = (struct lock_wait){.thread = event->thread,
                                      .object = event->object,
                                      .span.start_ns = event->when_ns,
                                      .site = event->site,
                                      .epoch = event->epoch,
                                      .function = event->function,
                                      .kind = kind,
                                      .is_selected = event->is_selected};
}

static void end_wait(struct joiner *joiner, const struct lock_event *event)
{
    struct lock_wait *wait = &joiner->open;

    if (!wait->thread || (wait->kind != LOCK_CONDITION && wait->object != event->object))
        return;
    wait->span.end_ns = MAX(event->when_ns, wait->span.start_ns);
    wait->ending = event->op == DWELL_LOCK_TIMED_OUT ? WAIT_TIMED_OUT : WAIT_SUCCEEDED;
    wait->mutex = event->object;
    if (event->op != DWELL_LOCK_FAILED)
        g_array_append_val(joiner->result->waits, *wait);
    wait->thread = NULL;
}

/* The thread may have waited for other locks while it held this one. */
static void settle_wait(struct joiner *joiner, const struct lock_event *event)
{
    for (guint i = joiner->result->waits->len; i-- > joiner->thread_first;) {
        struct lock_wait *wait = &g_array_index(joiner->result->waits, struct lock_wait, i);

        if (wait->object == event->object) {
            wait->site = event->site;
            wait->function = event->function;
            wait->is_selected = event->is_selected;
            return;
        }
    }
}

static void add_release(GArray *releases, const struct lock_event *event)
{
    struct lock_release release = {event->thread, event->object, event->when_ns, event->function,
                                   event->op == DWELL_LOCK_BROADCAST};

    g_array_append_val(releases, release);
}

static void take_event(void *context, const struct lock_event *event)
{
    struct joiner *joiner = context;

    if (event->thread != joiner->thread) {
        cut_open_wait(joiner, INT64_MAX);
        joiner->thread = event->thread;
        joiner->thread_first = joiner->result->waits->len;
    }
    switch (event->op) {
    case DWELL_LOCK_WAIT_MUTEX:
        begin_wait(joiner, event, LOCK_MUTEX);
        break;
    case DWELL_LOCK_WAIT_RWLOCK:
        begin_wait(joiner, event, LOCK_RWLOCK);
        break;
    case DWELL_LOCK_WAIT_CONDITION:
        begin_wait(joiner, event, LOCK_CONDITION);
        break;
    case DWELL_LOCK_SETTLED:
        settle_wait(joiner, event);
        break;
    case DWELL_LOCK_RELEASED:
        add_release(joiner->result->releases, event);
        break;
    case DWELL_LOCK_SIGNALLED:
    case DWELL_LOCK_BROADCAST:
        add_release(joiner->result->signals, event);
        break;
    default:
        end_wait(joiner, event);
    }
}

static int compare_releases(const void *first, const void *second)
{
    const struct lock_release *a = first, *b = second;

    if (a->thread->process != b->thread->process)
        return COMPARE(a->thread->process->index, b->thread->process->index);
    return a->object != b->object ? COMPARE(a->object, b->object) : COMPARE(a->when_ns, b->when_ns);
}

static int compare_objects(const struct lock_wait *a, const struct lock_wait *b)
{
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->thread->process != b->thread->process)
        return COMPARE(a->thread->process->index, b->thread->process->index);
    return COMPARE(a->object, b->object);
}

static int compare_starts(const void *first, const void *second)
{
    const struct lock_wait *a = first, *b = second;
    int order = compare_objects(a, b);

    return order != 0 ? order : COMPARE(a->span.start_ns, b->span.start_ns);
}

static int compare_ends(const void *first, const void *second)
{
    const struct lock_wait *a = first, *b = second;
    int order = compare_objects(a, b);

    return order != 0 ? order : COMPARE(a->span.end_ns, b->span.end_ns);
}

guint lock_waits_count_alike(const GArray *waits, guint first)
{
    const struct lock_wait *all = (const void *)waits->data;
    guint end = first;

    while (end < waits->len && compare_objects(&all[first], &all[end]) == 0)
        end++;
    return end - first;
}

struct release_range releases_of(const GArray *releases, const struct process *process,
                                 uint64_t object)
{
    const struct lock_release *all = (const void *)releases->data;
    struct lock_release before = {
        .thread = process->threads->pdata[0], .object = object, .when_ns = INT64_MIN};
    struct lock_release after = before;

    after.when_ns = INT64_MAX;
    if (releases->len == 0)
        return (struct release_range){0};
    return (struct release_range){all + count_up_to(releases, &before, compare_releases),
                                  all + count_up_to(releases, &after, compare_releases)};
}

const struct lock_release *releases_after(struct release_range range, int64_t ns)
{
    while (range.first < range.end) {
        const struct lock_release *middle = range.first + (range.end - range.first) / 2;

        if (middle->when_ns <= ns)
            range.first = middle + 1;
        else
            range.end = middle;
    }
    return range.first;
}

/* The last release within the wait, or NULL. */
static const struct lock_release *find_last_release(const struct lock_waits *waits,
                                                    const struct lock_wait *wait)
{
    struct release_range range = releases_of(waits->releases, wait->thread->process, wait->object);
    const struct lock_release *next = releases_after(range, wait->span.end_ns);

    return next != range.first && next[-1].when_ns >= wait->span.start_ns ? next - 1 : NULL;
}

/* `skips` says how far it is from each signal to a later one that may still be unused. */
static guint find_unused(guint *skips, guint index)
{
    guint unused = index;

    while (skips[unused] != 0)
        unused += skips[unused];
    for (guint next; index < unused; index = next) {
        next = index + skips[index];
        skips[index] = unused - index;
    }
    return unused;
}

/* The waits come in the order in which they end, and each takes the earliest signal that is left.
 */
static void match_signals(struct lock_waits *waits, GArray *reacquisitions)
{
    const struct lock_release *signals = (const void *)waits->signals->data;
    g_autofree guint *skips = g_new0(guint, waits->signals->len + 1);

    for (guint i = 0; i < waits->waits->len && waits->signals->len > 0; i++) {
        struct lock_wait *wait = &g_array_index(waits->waits, struct lock_wait, i), rest = *wait;

        if (wait->kind != LOCK_CONDITION || wait->ending != WAIT_SUCCEEDED)
            continue;

        struct release_range own = releases_of(waits->signals, wait->thread->process, wait->object);
        guint index =
            find_unused(skips, (guint)(releases_after(own, wait->span.start_ns) - signals));
        const struct lock_release *release;

        if (signals + index >= own.end || signals[index].when_ns > wait->span.end_ns)
            continue;
        skips[index] = !signals[index].is_broadcast;
        wait->ended_by = &signals[index];
        rest.kind = LOCK_MUTEX;
        rest.object = wait->mutex;
        rest.span.start_ns = signals[index].when_ns;
        release = find_last_release(waits, &rest);
        if (release && release->when_ns - rest.span.start_ns > WAKING_NS) {
            wait->span.end_ns = rest.span.start_ns;
            g_array_append_val(reacquisitions, rest);
        }
    }
}

void lock_waits_init(struct lock_waits *waits, struct trace *trace, const struct query *query)
{
    g_autoptr(GArray) reacquisitions = g_array_new(false, false, sizeof(struct lock_wait));
    struct joiner joiner = {.result = waits};

    waits->waits = g_array_new(false, false, sizeof(struct lock_wait));
    waits->releases = g_array_new(false, false, sizeof(struct lock_release));
    waits->signals = g_array_new(false, false, sizeof(struct lock_release));
    waits->summary = lock_events_read(trace, query, take_event, &joiner);
    cut_open_wait(&joiner, INT64_MAX);
    g_array_sort(waits->releases, compare_releases);
    g_array_sort(waits->signals, compare_releases);
    g_array_sort(waits->waits, compare_ends);
    match_signals(waits, reacquisitions);
    g_array_append_vals(waits->waits, reacquisitions->data, reacquisitions->len);
    g_array_sort(waits->waits, compare_starts);
    for (guint i = 0; i < waits->waits->len; i++) {
        struct lock_wait *wait = &g_array_index(waits->waits, struct lock_wait, i);

        if (wait->kind != LOCK_CONDITION && wait->ending == WAIT_SUCCEEDED)
            wait->ended_by = find_last_release(waits, wait);
    }
}

void lock_waits_deinit(struct lock_waits *waits)
{
    g_array_unref(waits->waits);
    g_array_unref(waits->releases);
    g_array_unref(waits->signals);
}

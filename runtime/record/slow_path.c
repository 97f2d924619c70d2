/* The slow path, and its uses when a thread forks or ends. */
#include "record/slow_path.h"

#include "drain/drain.h"
#include "filter/cache.h"
#include "modules/modules.h"
#include "process/mode.h"
#include "process/settings.h"
#include "record/calibrate.h"
#include "record/exclusion.h"
#include "session/attach.h"
#include "session/session.h"
#include "store/loss.h"
#include "thread/counters.h"
#include "thread/paused_stack.h"
#include "thread/threads.h"

enum {
    /* Leaving takes an anchor, a note of a stall, and an event with its site. */
    LEAVING_SLOTS = 4,
    /* Under --throttle, every call is timed in one chunk out of this many. */
    SAMPLE_PERIOD_CHUNKS = 37,
    /* Each keeps mappings and a timer until it is recycled, and a process can have only so many. */
    ENDED_THREADS_MAX = 128,
};

static INHERITED void (*start_sampling)(struct thread *thread);

void slow_path_set_sampler(void (*start)(struct thread *thread))
{
    start_sampling = start;
}

/* Returns the calling thread's state, locked, once the session is running. Sets `was_delayed` if it
 * had to wait for that. */
static struct thread *lock_thread(bool *was_delayed)
{
    for (;;) {
        struct thread *thread;

        *was_delayed |= !session_is_running();
        if (!session_await_running())
            return NULL;
        thread = attach_own_thread();
        if (!thread) {
            loss_stop(DWELL_LOSS_MEMORY);
            return NULL;
        }
        os_lock(&thread->lock);
        if (session_is_running())
            return thread;
        os_unlock(&thread->lock);
    }
}

static bool open_path(struct slow_path *path, bool *was_delayed)
{
    path->thread = lock_thread(was_delayed);
    if (!path->thread) {
        os_restore_signals(path->signals);
        return false;
    }
    path->alerts = threads_alert_count();
    /* In a sandbox, that system call is slow. */
    path->times_unblocking = clock_is_sandboxed;
    path->first_chunk = atomic_load_explicit(&path->thread->ring.sealed, memory_order_relaxed);
    thread_take_position(path->thread);
    return true;
}

/* The thread's latest entry or exit, or 0. */
static uint64_t last_call(const struct thread *thread)
{
    for (const struct dwell_slot *slot = thread->ring.position;
         thread->ring.chunk && slot > thread->ring.chunk->slots;) {
        if (((--slot)->what & DWELL_SLOT_KIND_MASK) != DWELL_SLOT_NOTE)
            return slot->what;
    }
    return 0;
}

static struct reading read_clocks(struct thread *thread, struct moment now, uint64_t counter,
                                  bool was_delayed)
{
    uint64_t last_counter = thread->writer->last_counter, until_ns, gap;
    struct reading reading;

    /* If a signal handler has recorded events since `counter` was read, the value is out of
     * date. */
    if ((int64_t)(counter - last_counter) < 0)
        counter = 0;
    until_ns = thread_clock_arrival_ns(&thread->clock, now, counter);
    calibrate_note_arrival(thread, now.ns - until_ns);
    thread->clock.place = clock_is_sandboxed ? last_call(thread) : 0;
    /* In a sandbox, blocking signals alone would make every gap long. */
    gap = (counter && clock_is_sandboxed ? counter : now.counter) - last_counter;
    reading =
        thread_clock_read(&thread->clock, until_ns, gap >= thread->clock.short_gap, !was_delayed);
    thread_clock_find_cause(&thread->clock, &reading);
    return reading;
}

/* A forked child's inherited frames are in no chunk, so they would be lost if it were killed. Have
 * the drain write them in a block at once. */
static void save_inherited_stack(struct thread *thread)
{
    if (atomic_load_explicit(&thread->ring.sealed, memory_order_relaxed) != 0 ||
        thread->encoding.track.depth == 0)
        return;
    ring_seal(&thread->ring);
    ring_await_backlog_below(&thread->ring, 1);
    thread_make_room(thread, 0);
}

/* Ends the frames that a vfork child left open, as if by a longjmp back to the call of vfork. */
static void vfork_end_child_frames(struct thread *thread)
{
    if (!thread->vfork_child_gone_ns)
        return;
    if (thread->ring.chunk) {
        ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_TIME, 0), thread->vfork_child_gone_ns);
        ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_JUMP, 0) | DWELL_SLOT_UNTIMED,
                 dwell_slot_when(thread->vfork_stack, 0));
    }
    thread->vfork_child_gone_ns = thread->vfork_stack = 0;
}

/* After the thread's own turn, each busy function notes its calls itself, with a spot check. An
 * earlier flush would leave those checks no calls to stand for. */
static bool revocation_is_due(struct counters *counters, uint64_t now_ns)
{
    const uint64_t spot_checks_ns = 10 * NS_PER_MS;

    if (counters->flushed_revocations == counters_revocations(counters))
        return false;
    if (counters->revoked_ns == 0)
        counters->revoked_ns = now_ns;
    return now_ns - counters->revoked_ns >= spot_checks_ns ||
           counters->flushed_shared_revocations != counters_revocations_of_all();
}

/* Counted calls are noted after each revocation, to give them their place in time, and before the
 * epoch in which their addresses hold is over. */
static void flush_counters_if_due(struct thread *thread, uint64_t now_ns)
{
    struct counters *counters = thread->writer->counters;

    if (counters &&
        (revocation_is_due(counters, now_ns) || thread->noted_epoch != modules_epoch())) {
        counters->flushed_shared_revocations = counters_revocations_of_all();
        counters->flushed_revocations = counters_revocations(counters);
        counters->revoked_ns = 0;
        /* A library may come back to its address with its countdowns, but in another epoch. */
        if (thread->noted_epoch != modules_epoch())
            counters_disarm_all(counters);
        counters_flush_own(thread);
    }
}

static void add_overhead(const struct thread *thread, uint64_t ns)
{
    if (thread->writer->counters)
        thread->writer->counters->overhead += clock_ns_to_counts(MIN(ns, 60 * NS_PER_S));
}

__attribute__((noinline)) void slow_path_touch_stack(void)
{
    enum { SLOW_PATH_STACK_BYTES = 1536 };
    char room[SLOW_PATH_STACK_BYTES];
    const volatile char *deepest;

    __asm__("" : "=r"(deepest) : "0"(room));
    (void)*deepest;
}

bool slow_path_enter(struct slow_path *path, uint64_t counter)
{
    struct moment now;
    struct reading reading;
    struct thread *thread;
    bool was_delayed;

    path->signals = os_block_signals();
    now = clock_now();
    os_wipe_if_forked();
    was_delayed = !session_own_thread();
    paused_stack_mark_excluded(paused_stack_view(&own_writer->paused), exclusion_applies);
    if (!open_path(path, &was_delayed))
        return false;
    thread = path->thread;
    reading = read_clocks(thread, now, counter, was_delayed);
    path->since_ns = reading.until_ns;
    add_overhead(thread, reading.cause == DWELL_WAIT_OTHER ? 0 : reading.wait_ns);
    counters_prefetch(thread->writer->counters, reading.wait_ns);
    flush_counters_if_due(thread, now.ns);
    paused_stack_reopen(thread, &reading);
    vfork_end_child_frames(thread);
    if (thread->ring.chunk || thread_make_room(thread, 0))
        thread_put_reading(thread, &reading);
    if (reading.wait_ns > 0 && !reading.is_runnable)
        run_delay_ask();
    save_inherited_stack(thread);
    if (!thread->sampling.was_started && start_sampling)
        start_sampling(thread);
    return true;
}

void slow_path_put(struct slow_path *path, enum dwell_note note, uint64_t value, uint64_t when)
{
    if (thread_make_room(path->thread, 1))
        ring_put(&path->thread->ring, dwell_note_what(note, value), when);
}

/* Decides how the events of a newly opened chunk are timed. */
static void plan_chunk_timing(struct thread *thread)
{
    uint32_t number = thread->ring.chunk->header.number;
    bool is_sample = settings.clock != DWELL_CLOCK_NONE && number % SAMPLE_PERIOD_CHUNKS == 0;

    if (chunk_has_probe(number) || thread->calibration.cost.timed_ps == 0)
        calibrate(thread);
    thread->ring.chunk->header.cost = thread->calibration.cost;
    thread->writer->probe_events =
        thread->calibration.fenced_ps && chunk_has_probe(number) ? PROBE_EVENTS : 0;
    thread->writer->untimed_action = is_sample ? ACTION_TIME : ACTION_COUNT;
}

static uint64_t anchor_note(uint64_t counter)
{
    return dwell_note_what(DWELL_NOTE_ANCHOR, clock_scale() << DWELL_SLOT_TIME_BITS |
                                                  (counter & DWELL_SLOT_TIME_MASK));
}

static void put_anchor_and_event(struct slow_path *path, const struct event *event)
{
    struct thread *thread = path->thread;
    struct moment now;
    struct reading stall;

    if (thread->ring.chunk->header.number != path->first_chunk ||
        thread->calibration.cost.timed_ps == 0)
        plan_chunk_timing(thread);
    now = clock_now();
    stall = thread_clock_read_stall(&thread->clock, path->since_ns, now.ns);
    if (stall.wait_ns) {
        run_delay_tell(&thread->run_delay, &thread->clock, NULL, 0);
        /* Otherwise the runtime's delay would be shared with the program's next wait. */
        if (!stall.is_runnable)
            run_delay_ask();
        now = clock_now();
    }
    add_overhead(thread, now.ns - MIN(path->since_ns, now.ns));
    ring_put(&thread->ring, anchor_note(now.counter), now.ns);
    if (stall.wait_ns)
        ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_STALLED, stall.is_runnable),
                 stall.wait_ns);
    if (event)
        ring_put(&thread->ring, event->what, dwell_slot_when(event->stack, now.counter));
    if (event && event->site)
        ring_put(&thread->ring, event->site, event->hook);
    thread->writer->last_counter = now.counter;
    /* Sequentially consistent with threads_alert(). */
    atomic_store(&thread->writer->slow_gap, thread_clock_arm(&thread->clock, now));
}

/* Counts the time of unblocking signals as the tracer's. It is left out if there have been events
 * since the first anchor. Signals are no longer blocked, so the slot is claimed as in a hook. If it
 * becomes a hole, losing the note does no harm. */
static void put_second_anchor(struct moment anchor)
{
    const struct event note = {0};
    struct writer *writer = own_writer;
    uint64_t counter = clock_counter();
    uint64_t cursor = arch_claim(&writer->cursor, event_step(note));

    if ((int64_t)(cursor + event_step(note)) < 0 || writer->last_counter != anchor.counter ||
        atomic_load_explicit(&writer->slow_gap, memory_order_relaxed) == 0) {
        cancel_claim(writer, note, cursor);
        return;
    }
    writer->last_counter = counter;
    thread_clock_defer(&own_thread->clock, counter - anchor.counter);
    slot_store(cursor_slot(cursor), anchor_note(counter),
               anchor.ns + clock_counts_to_ns(counter - anchor.counter));
}

static void close_path(struct slow_path *path)
{
    struct thread *thread = path->thread;
    struct moment armed = thread->clock.armed;

    if (!thread->ring.chunk || threads_alert_count() != path->alerts)
        atomic_store_explicit(&thread->writer->slow_gap, 0, memory_order_relaxed);
    thread_give_position(thread);
    os_unlock(&thread->lock);
    os_restore_signals(path->signals);
    if (path->times_unblocking)
        put_second_anchor(armed);
}

void slow_path_note_epoch(struct slow_path *path)
{
    struct thread *thread = path->thread;

    if (thread->noted_epoch != modules_epoch()) {
        thread->noted_epoch = modules_epoch();
        slow_path_put(path, DWELL_NOTE_EPOCH, 0, thread->noted_epoch);
    }
}

void slow_path_leave(struct slow_path *path, const struct event *event)
{
    struct thread *thread = path->thread;

    slow_path_note_epoch(path);
    if (thread_make_room(thread, LEAVING_SLOTS))
        put_anchor_and_event(path, event);
    else
        loss_count(event != NULL);
    close_path(path);
}

void slow_path_run_as_overhead(void (*work)(void *data), void *data)
{
    uint64_t signals = os_block_signals();
    bool was_delayed = false;
    struct slow_path path;
    bool is_timed =
        session_own_thread() && session_is_running() && !pause_is_on() && slow_path_enter(&path, 0);

    if (is_timed)
        slow_path_leave(&path, NULL);
    work(data);
    if (is_timed && open_path(&path, &was_delayed))
        slow_path_leave(&path, NULL);
    os_restore_signals(signals);
}

/* Later destructors may still make calls, so the thread's state stays until
 * the drain finds that the thread is gone. */
void slow_path_end_thread(void *data)
{
    struct thread *thread = data;
    struct slow_path path;

    if (!thread || thread != session_own_thread())
        return;
    if (paused_stack_thread_has_begun(thread) && slow_path_enter(&path, 0)) {
        counters_flush_own(thread);
        if (thread->ring.chunk) {
            os_own_name(thread->ring.chunk->header.thread_name);
            ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_LEAVE, 0) | DWELL_SLOT_UNTIMED, 0);
        }
        ring_seal(&thread->ring);
        thread->named_ns = 0;
        run_delay_finish(&thread->run_delay);
        close_path(&path);
    }
    if (thread_end(thread) >= ENDED_THREADS_MAX) {
        uint64_t signals = os_block_signals();

        session_call_drain(drain_recycle_threads, NULL);
        os_restore_signals(signals);
    }
}

void slow_path_before_fork(void)
{
    struct thread *thread = session_own_thread();
    struct slow_path path;

    if (!thread)
        return;
    /* Calls that were entered during a pause are not in the track until the slow path has reopened
     * them. */
    thread->is_saved_for_fork =
        !thread->ring.chunk && ring_backlog(&thread->ring) == 0 && !paused_stack_is_pending(thread);
    if (thread->is_saved_for_fork || !slow_path_enter(&path, 0))
        return;
    ring_seal(&thread->ring);
    ring_await_backlog_below(&thread->ring, 1);
    thread->is_saved_for_fork = ring_backlog(&thread->ring) == 0;
    slow_path_leave(&path, NULL);
}

void slow_path_after_fork(void)
{
    if (session_own_thread())
        own_thread->is_saved_for_fork = false;
}

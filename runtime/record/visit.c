#include "record/visit.h"

#include "drain/drain.h"
#include "modules/modules.h"
#include "process/session.h"
#include "process/settings.h"
#include "process/vfork.h"
#include "record/calibrate.h"
#include "record/paused_calls.h"
#include "record/verdicts.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>

enum {
    /* An anchor, a stall and an event with its site. */
    END_SLOTS = 4,
    /* Under --throttle, every call is timed in one chunk of so many. */
    SAMPLE_PERIOD_CHUNKS = 37,
};

static pthread_key_t ending_key;
static int (*set_specific)(pthread_key_t key, const void *value);

struct ring *visit_current_ring(void)
{
    return own_ring && session_is_current() && !ring_is_inherited(own_ring) ? own_ring : NULL;
}

static void inherit_stack(struct ring *ring, const struct ring *parent)
{
    if (parent->is_saved_for_fork) {
        ring->track = parent->track;
        ring->track.now = ring->track.block_number = 0;
    }
    ring->track.began_midway = true;
}

struct ring *visit_adopt_ring(void)
{
    struct ring *ring = visit_current_ring();
    stack_t altstack = {0};

    if (ring || !(ring = ring_create()))
        return ring;
    if (own_ring)
        inherit_stack(ring, own_ring);
    os_call(sigaltstack, 0, &altstack);
    ring->altstack_start = (uintptr_t)altstack.ss_sp;
    ring->altstack_bytes = altstack.ss_size;
    ring->cost = (struct dwell_cost){0};
    own_ring = ring;
    own_writer = ring->writer;
    if (set_specific)
        set_specific(ending_key, ring);
    return ring;
}

/* Returns the thread's ring, locked, once the drain is there to serve it. */
static struct ring *lock_ring(bool *was_delayed)
{
    for (;;) {
        struct ring *ring;

        *was_delayed |= !session_is_running();
        if (!session_await_running())
            return NULL;
        ring = visit_adopt_ring();
        if (!ring) {
            session_stop(DWELL_LOSS_MEMORY);
            return NULL;
        }
        os_lock(&ring->lock);
        if (session_is_running())
            return ring;
        os_unlock(&ring->lock);
    }
}

static bool open_visit(struct visit *visit, bool *was_delayed)
{
    visit->ring = lock_ring(was_delayed);
    if (!visit->ring) {
        os_restore_signals(visit->signals);
        return false;
    }
    visit->alerts = rings_alert_count();
    visit->first_chunk = atomic_load_explicit(&visit->ring->sealed, memory_order_relaxed);
    ring_take_position(visit->ring);
    return true;
}

/* The thread's latest entry or exit, or 0. */
static uint64_t last_call(const struct ring *ring)
{
    for (const struct dwell_slot *slot = ring->position;
         ring->chunk && slot > ring->chunk->slots;) {
        if (((--slot)->what & DWELL_SLOT_KIND_MASK) != DWELL_SLOT_NOTE)
            return slot->what;
    }
    return 0;
}

static struct reading read_clocks(struct ring *ring, struct moment now, uint64_t counter,
                                  bool was_delayed)
{
    uint64_t last_counter = ring->writer->last_counter, until_ns, gap;
    struct reading reading;

    /* A signal handler may have had events since. */
    if ((int64_t)(counter - last_counter) < 0)
        counter = 0;
    until_ns = thread_clock_arrival_ns(&ring->clock, now, counter);
    calibrate_note_arrival(ring, now.ns - until_ns);
    ring->clock.place = clock_is_sandboxed ? last_call(ring) : 0;
    /* In a sandbox, blocking signals alone would make every gap long. */
    gap = (counter && clock_is_sandboxed ? counter : now.counter) - last_counter;
    reading = thread_clock_read(&ring->clock, until_ns, gap >= ring->clock.short_gap, !was_delayed);
    thread_clock_find_cause(&ring->clock, &reading);
    return reading;
}

/* A child's inherited frames are in no chunk. Only a block keeps them if it is killed. */
static void save_inherited_stack(struct ring *ring)
{
    if (atomic_load_explicit(&ring->sealed, memory_order_relaxed) != 0 || ring->track.depth == 0)
        return;
    ring_seal(ring);
    ring_await_drain(ring);
    ring_make_room(ring, 0);
}

bool visit_begin(struct visit *visit, uint64_t counter)
{
    struct moment now;
    struct reading reading;
    struct ring *ring;
    bool was_delayed;

    visit->signals = os_block_signals();
    now = clock_now();
    os_wipe_if_forked();
    was_delayed = !visit_current_ring();
    paused_calls_mark_excluded();
    if (!open_visit(visit, &was_delayed))
        return false;
    ring = visit->ring;
    reading = read_clocks(ring, now, counter, was_delayed);
    visit->since_ns = reading.until_ns;
    paused_calls_reopen(ring, &reading);
    vfork_end_child_frames(ring);
    if (ring->chunk || ring_make_room(ring, 0))
        ring_put_reading(ring, &reading);
    save_inherited_stack(ring);
    return true;
}

void visit_put(struct visit *visit, enum dwell_note note, uint64_t value, uint64_t when)
{
    if (ring_make_room(visit->ring, 1))
        ring_put(visit->ring, dwell_note_what(note, value), when);
}

static void start_chunk(struct ring *ring)
{
    uint32_t number = ring->chunk->header.number;
    bool is_sample = settings.clock != DWELL_CLOCK_NONE && number % SAMPLE_PERIOD_CHUNKS == 0;

    if (chunk_has_probe(number) || ring->cost.timed_ps == 0)
        calibrate(ring);
    ring->chunk->header.cost = ring->cost;
    ring->writer->probe_events = ring->fenced_ps && chunk_has_probe(number) ? PROBE_EVENTS : 0;
    ring->writer->untimed_verdict = is_sample ? VERDICT_TIMED : VERDICT_UNTIMED;
}

static void put_ending(struct visit *visit, const struct event *event)
{
    struct ring *ring = visit->ring;
    struct moment now;
    uint64_t stall_ns;

    if (ring->chunk->header.number != visit->first_chunk || ring->cost.timed_ps == 0)
        start_chunk(ring);
    now = clock_now();
    stall_ns = thread_clock_read_stall(&ring->clock, visit->since_ns, now.ns);
    if (stall_ns)
        now = clock_now();
    ring_put(ring, writer_anchor(now.counter), now.ns);
    if (stall_ns)
        ring_put(ring, dwell_note_what(DWELL_NOTE_STALLED, 0), stall_ns);
    if (event)
        ring_put(ring, event->what, dwell_slot_when(event->stack, now.counter));
    if (event && event->site)
        ring_put(ring, event->site, event->hook);
    ring->writer->last_counter = now.counter;
    /* Sequentially consistent with rings_alert(). */
    atomic_store(&ring->writer->slow_gap, thread_clock_arm(&ring->clock, now));
}

static void close_visit(struct visit *visit)
{
    struct ring *ring = visit->ring;
    struct moment armed = ring->clock.armed;

    if (!ring->chunk || rings_alert_count() != visit->alerts)
        atomic_store_explicit(&ring->writer->slow_gap, 0, memory_order_relaxed);
    ring_give_position(ring);
    os_unlock(&ring->lock);
    os_restore_signals(visit->signals);
    if (clock_is_sandboxed)
        writer_note_return(armed);
}

void visit_end(struct visit *visit, const struct event *event)
{
    struct ring *ring = visit->ring;

    if (ring->noted_epoch != modules_epoch()) {
        ring->noted_epoch = modules_epoch();
        visit_put(visit, DWELL_NOTE_EPOCH, 0, ring->noted_epoch);
    }
    if (ring_make_room(ring, END_SLOTS))
        put_ending(visit, event);
    else
        session_count_lost(event != NULL);
    close_visit(visit);
}

void visit_aside(void (*work)(void *data), void *data)
{
    uint64_t signals = os_block_signals();
    bool was_delayed = false;
    struct visit visit;
    bool is_timed =
        visit_current_ring() && session_is_running() && !pause_is_on() && visit_begin(&visit, 0);

    if (is_timed)
        visit_end(&visit, NULL);
    work(data);
    if (is_timed && open_visit(&visit, &was_delayed))
        visit_end(&visit, NULL);
    os_restore_signals(signals);
}

/* Other destructors may make calls after this one, so the ring lasts until the thread is gone. */
static void note_thread_ending(void *data)
{
    struct ring *ring = data;
    struct visit visit;

    if (!ring || ring != visit_current_ring())
        return;
    if (paused_calls_thread_has_begun(ring) && visit_begin(&visit, 0)) {
        if (ring->chunk) {
            os_own_name(ring->chunk->header.thread_name);
            ring_put(ring, dwell_note_what(DWELL_NOTE_LEAVE, 0) | DWELL_SLOT_UNTIMED, 0);
        }
        ring_seal(ring);
        ring->named_ns = 0;
        close_visit(&visit);
    }
    atomic_store(&ring->state, RING_ENDING);
}

void visits_start(void)
{
    /* glibc stores the values of later keys in memory from the program's allocator. */
    enum { KEYS_WITHOUT_ALLOCATION = 32 };
    __typeof__(pthread_key_create) *create_key = modules_find_in_libc("pthread_key_create");
    __typeof__(pthread_key_delete) *delete_key = modules_find_in_libc("pthread_key_delete");
    pthread_key_t keys[KEYS_WITHOUT_ALLOCATION];
    size_t count = 0;

    /* Ours is the last of the early ones. The glibc of another namespace numbers its keys from 0
     * again, but keeps their values in the same place. */
    while (count < COUNT_OF(keys) && create_key(&keys[count], note_thread_ending) == 0 &&
           keys[count++] < KEYS_WITHOUT_ALLOCATION - 1)
        continue;
    if (count > 0 && keys[count - 1] < KEYS_WITHOUT_ALLOCATION) {
        ending_key = keys[--count];
        set_specific = modules_find_in_libc("pthread_setspecific");
    }
    while (count > 0)
        delete_key(keys[--count]);
}

void visit_save_for_fork(void)
{
    struct ring *ring = visit_current_ring();
    struct visit visit;

    if (!ring)
        return;
    /* The visit reopens the calls that were entered during a pause. */
    ring->is_saved_for_fork =
        !ring->chunk && ring_backlog(ring) == 0 && !paused_calls_are_pending(ring);
    if (ring->is_saved_for_fork || !visit_begin(&visit, 0))
        return;
    ring_seal(ring);
    ring_await_drain(ring);
    ring->is_saved_for_fork = ring_backlog(ring) == 0;
    visit_end(&visit, NULL);
}

void visit_resume_after_fork(void)
{
    if (visit_current_ring())
        own_ring->is_saved_for_fork = false;
}

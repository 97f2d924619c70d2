#include "drain/snapshots.h"

#include "drain/blocked_threads.h"
#include "drain/module_writer.h"
#include "drain/run_delays.h"
#include "drain/slow_calls.h"
#include "process/settings.h"
#include "ring/consumer.h"
#include "store/header.h"
#include "store/snapshot_writer.h"
#include "store/store.h"
#include "thread/threads.h"

#define LOOK_PERIOD_MIN_NS (5 * NS_PER_MS)
#define LOOK_PERIOD_MAX_NS (500 * NS_PER_MS)
/* A thread's open chunk is saved early only if its last block is this old. */
#define SEAL_PERIOD_NS (50 * NS_PER_MS)
/* From the end of a slow call to its snapshot. The first is for other processes' slow calls. */
#define DELAY_MIN_NS (100 * NS_PER_MS)
#define DELAY_MAX_NS (2 * NS_PER_S)

enum { LOCK_TRIES = 20 };

static PER_PROCESS struct {
    uint64_t next_look_ns;
    struct os_thread thread;
    bool has_thread;
    struct slow_calls saving; /* What that thread saves. */
} state;

/* A thread that holds its lock is on the slow path, which is short unless it waits for us. */
static bool lock_soon(struct thread *thread)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (os_try_lock(&thread->lock))
            return true;
        if (atomic_load(&thread->ring.is_awaited))
            break;
        os_sleep(50 * NS_PER_US);
    }
    return false;
}

/* Stops at the chunks that are sealed now, since a busy thread would go on sealing more. */
static void save_backlog(struct block_writer *writer, struct thread *thread)
{
    uint32_t end = atomic_load(&thread->ring.sealed);

    while ((int32_t)(end - atomic_load(&thread->ring.released)) > 0 &&
           block_writer_save(writer, thread, 1))
        continue;
}

void snapshots_update_rings(struct block_writer *writer)
{
    /* No other process can read private memory, and a library gets its image only with the first
     * block that calls into it. */
    bool needs_blocks = header_copy()->rings_in_use & DWELL_RINGS_IN_PRIVATE_MEMORY ||
                        settings.features & DWELL_FEATURE_LIBCALLS;

    for (struct thread *thread = threads_first(); thread && consumer_is_working();
         thread = thread->next) {
        enum thread_state thread_state = atomic_load(&thread->state);

        /* A new thread may be setting up a free one. */
        if (thread_state == THREAD_FREE)
            continue;
        if (thread_state == THREAD_ACTIVE && lock_soon(thread)) {
            blocked_threads_update(thread, needs_blocks);
            os_unlock(&thread->lock);
        }
        run_delays_settle(thread);
        if (needs_blocks)
            save_backlog(writer, thread);
    }
    module_writer_add_needed_images();
    store_heartbeat();
}

/* Returns whether it has sealed the open chunk. The claim keeps that chunk from being reused. */
static bool look_into_claimed(struct thread *thread)
{
    uint64_t now_ns = os_now_ns();
    const struct dwell_chunk *chunk;
    uint32_t slots, backlog;

    if (!os_try_lock(&thread->lock))
        return false;
    chunk = thread->ring.chunk;
    slots = thread_claimed_slots(thread);
    backlog = ring_backlog(&thread->ring);
    os_unlock(&thread->lock);
    if (backlog > 0 || slow_calls_scan_open_chunk(thread, chunk, slots, now_ns) ||
        thread->encoding.track.now * DWELL_TICK_NS + SEAL_PERIOD_NS > now_ns ||
        !os_try_lock(&thread->lock))
        return false;
    blocked_threads_update(thread, true);
    os_unlock(&thread->lock);
    return true;
}

/* Returns the time before which no call began that may yet turn out slow. */
static uint64_t look_at_threads(struct block_writer *writer, uint64_t now_ns)
{
    uint64_t settled_ns = now_ns;

    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (atomic_load(&thread->state) == THREAD_FREE)
            continue;
        if (ring_backlog(&thread->ring) == 0 && block_writer_claim(thread)) {
            bool has_sealed = look_into_claimed(thread);

            block_writer_unclaim(thread);
            if (has_sealed)
                save_backlog(writer, thread);
        }
        /* Pairs with the store in settle_until(). */
        settled_ns = MIN(settled_ns, atomic_load(&thread->encoding.watch.settled_ns));
    }
    return settled_ns;
}

static int save(void *unused __attribute__((unused)))
{
    const struct slow_calls *calls = &state.saving;
    struct dwell_snapshot note = {.call = calls->longest};
    struct text rule = text_over(note.rule, sizeof note.rule);

    text_add_bytes(&rule, calls->rule->text, calls->rule->text_bytes);
    module_writer_repeat_images();
    if (!snapshot_writer_save(&note, calls->last_end_ns))
        slow_calls_stop();
    return 0;
}

bool snapshots_may_have_thread(void)
{
    return state.has_thread;
}

void snapshots_await_thread(void)
{
    if (!state.has_thread)
        return;
    os_thread_join(&state.thread);
    os_thread_await_removal(&state.thread);
    state.has_thread = false;
}

static bool is_due(const struct slow_calls *calls, uint64_t settled_ns, uint64_t now_ns)
{
    return now_ns >= calls->first_end_ns +
                         (settled_ns >= calls->first_end_ns ? DELAY_MIN_NS : DELAY_MAX_NS) ||
           store_holds_nearly_all_it_may();
}

static void start_saving(struct block_writer *writer)
{
    snapshots_update_rings(writer);
    state.saving = slow_calls_take();
    state.has_thread = os_thread_start(&state.thread, save, NULL);
    if (!state.has_thread)
        save(NULL);
}

void snapshots_serve(struct block_writer *writer, uint64_t now_ns)
{
    uint64_t held_ns;
    struct slow_calls calls;

    if (!snapshot_rules_exist() || now_ns < state.next_look_ns)
        return;
    if (atomic_load(&state.thread.tid) == 0)
        snapshots_await_thread();
    if (!slow_calls_are_wanted() && !state.has_thread) {
        store_hold_blocks(STORE_HOLD_NOTHING);
        state.next_look_ns = UINT64_MAX;
        return;
    }
    held_ns = look_at_threads(writer, now_ns);
    /* Looking at thousands of threads gets at most a fiftieth of the drain's time. */
    state.next_look_ns =
        now_ns + MAX(MIN((os_now_ns() - now_ns) * 50, LOOK_PERIOD_MAX_NS), LOOK_PERIOD_MIN_NS);
    calls = slow_calls_peek();
    if (calls.rule && !state.has_thread && is_due(&calls, held_ns, now_ns))
        start_saving(writer);
    if (calls.rule)
        held_ns = MIN(held_ns, calls.first_start_ns);
    if (state.has_thread)
        held_ns = MIN(held_ns, state.saving.first_start_ns);
    store_hold_blocks(MAX(held_ns, 1));
}

void snapshots_finish(void)
{
    if (!snapshot_rules_exist())
        return;
    snapshots_await_thread();
    state.saving = slow_calls_take();
    if (state.saving.rule && slow_calls_are_wanted()) {
        store_heartbeat();
        save(NULL);
    }
    store_hold_blocks(STORE_HOLD_NOTHING);
    state.next_look_ns = 0;
}

#include "process/session.h"

#include "drain/drain.h"
#include "drain/store.h"
#include "dwell/text.h"
#include "modules/modules.h"
#include "process/identity.h"
#include "process/message.h"
#include "process/session_parts.h"
#include "process/settings.h"
#include "process/vfork.h"
#include "record/hooks.h"
#include "record/pause.h"
#include "record/pool.h"
#include "record/regions.h"

#include <string.h>

/* When one thread ends the process, the others wait this long before they conclude that it has
 * not. Otherwise they would open new rings just in time to be killed. */
#define ENDING_GRACE_NS (50 * NS_PER_MS)

enum state { FORKED, IDLE, RUNNING, PARKING, STOPPED };

/* Zeroed in a child process, which unlocks it too. */
static struct vitals {
    _Atomic uint32_t state; /* Sequentially consistent with the list of rings. */
    struct os_lock lock;
    uint32_t ending_tid;
    uint64_t grace_until_ns;
    uint64_t forked_ns;
} * vitals;

static _Atomic uint32_t first_loss;
static _Atomic bool must_speak;

bool session_open(void)
{
    vitals = os_map_wiped_on_fork(sizeof *vitals);
    if (vitals)
        vitals->state = IDLE;
    return vitals != NULL;
}

void session_note_fork(void)
{
    /* Emulators may not wipe memory on fork. */
    memset(vitals, 0, sizeof *vitals);
    if (own_ring)
        own_writer = &idle_writer;
    vitals->forked_ns = os_now_ns();
    /* Only a drain can hear `dwell resume`, which may come before the child's first call. */
    if (pause_is_on())
        session_start_drain_early();
}

static enum state current_state(void)
{
    return vitals ? atomic_load(&vitals->state) : STOPPED;
}

bool session_is_current(void)
{
    return current_state() != FORKED;
}

bool session_is_running(void)
{
    return current_state() == RUNNING;
}

bool session_has_stopped(void)
{
    return current_state() == STOPPED;
}

/* A stop, which takes no lock, is final. */
static void change_state(enum state from, enum state to)
{
    uint32_t expected = from;

    atomic_compare_exchange_strong(&vitals->state, &expected, to);
}

void session_note_loss(enum dwell_loss loss, uint64_t events)
{
    struct dwell_header *header = store_header();

    if (!header)
        return;
    if (loss && !header->outcome.loss)
        header->outcome.loss = loss;
    __atomic_fetch_add(&header->lost_events, events, __ATOMIC_RELAXED);
}

void session_stop(enum dwell_loss loss)
{
    uint32_t none = DWELL_LOSS_NONE;

    if (!atomic_compare_exchange_strong(&first_loss, &none, loss))
        return;
    session_note_loss(loss, 0);
    /* Pairs with the exchange in speak(). */
    atomic_store(&must_speak, store_mark_run_lost());
    hooks_set_mode(HOOKS_STOPPED);
    atomic_store(&vitals->state, STOPPED);
    pool_announce();
}

static void speak(void)
{
    if (atomic_load_explicit(&must_speak, memory_order_relaxed) &&
        atomic_exchange(&must_speak, false))
        message_say("recording to ", settings.values[DWELL_SETTING_OUTPUT],
                    " has stopped: ", dwell_loss_text(atomic_load(&first_loss)),
                    ". The program goes on, and what was recorded can be read.", NULL);
}

void session_count_lost(uint64_t events)
{
    session_note_loss(DWELL_LOSS_NONE, events);
    speak();
}

/* Whatever the parent's other threads were doing, none of it is used again. */
static void start_anew(void)
{
    identity_renew(vitals->forked_ns ? vitals->forked_ns : os_now_ns());
    drain_forget();
    pool_retire();
    rings_forget();
    store_forget_process();
    modules_forget_written();
    regions_forget_written();
    atomic_store(&must_speak, false);
    change_state(FORKED, atomic_load(&first_loss) ? STOPPED : IDLE);
}

static void await_grace(void)
{
    uint64_t now_ns;

    while (current_state() == IDLE && vitals->ending_tid != os_tid() &&
           (now_ns = os_now_ns()) < vitals->grace_until_ns) {
        uint64_t left_ns = vitals->grace_until_ns - now_ns;

        os_unlock(&vitals->lock);
        os_wait(&vitals->state, IDLE, left_ns);
        os_lock(&vitals->lock);
    }
}

bool session_is_own_process(void)
{
    return os_pid() == identity_get()->facts.pid;
}

bool session_await_running(void)
{
    if (current_state() == RUNNING || current_state() == STOPPED)
        return session_is_running();
    os_lock(&vitals->lock);
    if (current_state() == FORKED)
        start_anew();
    await_grace();
    if (current_state() == IDLE && session_is_own_process() && drain_start())
        change_state(IDLE, RUNNING);
    os_unlock(&vitals->lock);
    return current_state() == RUNNING || current_state() == PARKING;
}

bool session_call_drain(void (*work)(void *data), void *data)
{
    bool is_running;

    if (current_state() == FORKED || current_state() == STOPPED)
        return false;
    os_lock(&vitals->lock);
    is_running = session_is_running();
    if (is_running)
        drain_call(work, data);
    os_unlock(&vitals->lock);
    return is_running;
}

static void park(void)
{
    change_state(RUNNING, PARKING);
    drain_finish();
    change_state(PARKING, IDLE);
}

static bool lock_own_session(uint64_t *signals)
{
    if (!vitals || current_state() == FORKED || !session_is_own_process())
        return false;
    *signals = os_block_signals();
    os_lock(&vitals->lock);
    return true;
}

static void unlock_session(uint64_t signals)
{
    os_unlock(&vitals->lock);
    os_restore_signals(signals);
}

void session_end(enum dwell_ending ending)
{
    uint64_t signals, end_ns;

    if (!lock_own_session(&signals)) {
        vfork_set_child_gone(true);
        return;
    }
    vitals->ending_tid = os_tid();
    end_ns = os_now_ns();
    if (visit_current_ring()) {
        os_lock(&own_ring->lock);
        ring_close(own_ring);
        os_unlock(&own_ring->lock);
    }
    park();
    vitals->grace_until_ns = os_now_ns() + ENDING_GRACE_NS;
    store_set_ending(ending, end_ns);
    speak();
    unlock_session(signals);
}

void session_cancel_end(void)
{
    uint64_t signals;

    if (!lock_own_session(&signals)) {
        vfork_set_child_gone(false);
        return;
    }
    vitals->grace_until_ns = 0;
    store_set_ending(DWELL_ENDING_NONE, os_now_ns());
    os_wake_all(&vitals->state);
    unlock_session(signals);
}

void session_run_parked(void (*work)(void *data), void *data)
{
    uint64_t signals;
    bool is_locked = lock_own_session(&signals);

    if (is_locked) {
        park();
        drain_await_removal();
    }
    work(data);
    if (is_locked)
        unlock_session(signals);
}

void session_start_drain_early(void)
{
    uint64_t signals = os_block_signals();

    if (own_ring || modules_any_instrumented() || settings.features & DWELL_FEATURE_LIBCALLS)
        session_await_running();
    os_restore_signals(signals);
}

#include "process/session.h"

#include "drain/drain.h"
#include "drain/ring_files.h"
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
    /* Several threads may be ending the process at once, and some may fail to. */
    uint32_t ending_count, ending_tid;
    bool is_exiting, has_had_drain;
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

/* Without a word to the disk, if the drain is there to pass it on. */
static bool note_loss(enum dwell_loss loss, uint64_t events)
{
    header_note_loss(loss, events);
    return !loss || ring_files_note_loss(loss) || loss == DWELL_LOSS_STALL ||
           header_write_loss(loss);
}

void session_note_loss(enum dwell_loss loss, uint64_t events)
{
    if (!note_loss(loss, events) && header_tell_parent(loss))
        store_mark_run_lost();
}

void session_stop(enum dwell_loss loss)
{
    uint32_t none = DWELL_LOSS_NONE;

    if (!atomic_compare_exchange_strong(&first_loss, &none, loss))
        return;
    note_loss(loss, 0);
    /* One process speaks for all that meet the same trouble. Pairs with the exchange in speak(). */
    atomic_store(&must_speak,
                 loss == DWELL_LOSS_STALL || (header_tell_parent(loss) && store_mark_run_lost()));
    hooks_set_mode(HOOKS_STOPPED);
    atomic_store(&vitals->state, STOPPED);
    pool_announce();
}

bool session_has_unsaved_events(void)
{
    uint32_t loss = atomic_load(&first_loss);

    /* With no room on the disk, they would only stay in memory for ever. */
    return loss != DWELL_LOSS_NONE && loss != DWELL_LOSS_DISK_FULL;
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

static void start_drain(void)
{
    if (current_state() == IDLE && session_is_own_process() &&
        drain_start(vitals->ending_count > 0)) {
        vitals->has_had_drain = true;
        change_state(IDLE, RUNNING);
    }
}

bool session_await_running(void)
{
    enum state state = current_state();

    if (state == RUNNING || state == STOPPED)
        return state == RUNNING;
    os_lock(&vitals->lock);
    if (current_state() == FORKED)
        start_anew();
    await_grace();
    start_drain();
    /* Before the unlock: another thread may park at once, and that is no reason to give up. */
    state = current_state();
    os_unlock(&vitals->lock);
    return state == RUNNING;
}

bool session_call_drain(void (*work)(void *data), void *data)
{
    bool is_done;

    if (current_state() == FORKED || current_state() == STOPPED)
        return false;
    os_lock(&vitals->lock);
    is_done = session_is_running() && drain_call(work, data);
    os_unlock(&vitals->lock);
    return is_done;
}

/* Returns false if the drain is still there, stalled. */
static bool park(void)
{
    bool is_parked;

    change_state(RUNNING, PARKING);
    is_parked = drain_finish();
    change_state(PARKING, IDLE);
    return is_parked;
}

/* The drain saves the header as it ends. Without one, the mapping must do. Where there is none
 * either, only a process whose end a reader would miss starts a drain for it. */
static void park_and_save_header(void)
{
    if (store_has_started() && !header_is_mapped() &&
        (vitals->has_had_drain || identity_get()->began_run))
        start_drain();
    if (park())
        header_save();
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
    uint64_t signals;

    if (!lock_own_session(&signals)) {
        vfork_set_child_gone(true);
        return;
    }
    vitals->ending_tid = os_tid();
    vitals->ending_count++;
    vitals->is_exiting |= ending == DWELL_ENDING_EXIT;
    header_set_ending(vitals->is_exiting ? DWELL_ENDING_EXIT : ending, os_now_ns());
    if (visit_current_ring()) {
        os_lock(&own_ring->lock);
        ring_close(own_ring);
        os_unlock(&own_ring->lock);
    }
    park_and_save_header();
    vitals->grace_until_ns = os_now_ns() + ENDING_GRACE_NS;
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
    vitals->ending_tid = vitals->ending_tid == os_tid() ? 0 : vitals->ending_tid;
    if (vitals->ending_count > 0 && --vitals->ending_count == 0) {
        vitals->grace_until_ns = 0;
        vitals->is_exiting = false;
        header_set_ending(DWELL_ENDING_NONE, 0);
        park_and_save_header();
        os_wake_all(&vitals->state);
    }
    unlock_session(signals);
}

void session_run_parked(void (*work)(void *data), void *data)
{
    uint64_t signals;
    bool is_locked = lock_own_session(&signals);

    if (is_locked && park())
        drain_await_removal();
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

/* Starts and parks the drain as the process records, forks and ends. */
#include "session/session.h"

#include "drain/drain.h"
#include "filter/captures.h"
#include "modules/modules.h"
#include "process/mode.h"
#include "process/settings.h"
#include "ring/pool.h"
#include "store/header.h"
#include "store/identity.h"
#include "store/loss.h"
#include "store/ring_files.h"
#include "store/store.h"
#include "thread/counters.h"
#include "thread/threads.h"

#include <string.h>

/* After one thread has begun to end the process, the others wait this long before they start the
 * drain again. Otherwise they would make a new rings file just in time to be killed. */
#define ENDING_GRACE_NS (50 * NS_PER_MS)

enum state { FORKED, IDLE, RUNNING, PARKING, STOPPED };

/* Only the pointer is inherited. A child process finds the struct zeroed, which means FORKED and
 * unlocked. */
static INHERITED struct session {
    _Atomic uint32_t state; /* Sequentially consistent: see threads_first(). */
    struct os_lock lock;
    /* Several threads may be ending the process at once, and some may fail to. */
    uint32_t ending_count, ending_tid;
    bool is_exiting, has_had_drain;
    uint64_t grace_until_ns;
    uint64_t forked_ns;
} * session;

bool session_open(void)
{
    session = os_map_wiped_on_fork(sizeof *session);
    if (session)
        session->state = IDLE;
    return session != NULL;
}

void session_note_fork(void)
{
    /* Traced code may have run in the child before this handler did. */
    if (session_is_current() && identity_is_own_process())
        return;
    /* Emulators may not wipe memory on fork. */
    memset(session, 0, sizeof *session);
    own_writer = &idle_writer;
    counters_attach();
    session->forked_ns = os_now_ns();
    /* Only a drain can answer `dwell resume`, which may come before the child's first call. */
    if (pause_is_on())
        session_start_drain_early();
}

static enum state current_state(void)
{
    enum state state = session ? atomic_load(&session->state) : STOPPED;

    return state != FORKED && loss_has_stopped() ? STOPPED : state;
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

static void change_state(enum state from, enum state to)
{
    uint32_t expected = from;

    atomic_compare_exchange_strong(&session->state, &expected, to);
}

/* The parent's other threads may have been in the middle of anything, so none of their state is
 * used again. */
static void reset_after_fork(void)
{
    identity_renew(session->forked_ns ? session->forked_ns : os_now_ns());
    pool_retire();
    ring_files_detach();
    threads_leave();
    os_reset_process_state();
    change_state(FORKED, IDLE);
}

/* Waits out ENDING_GRACE_NS, unless this is the thread that is ending the process. */
static void await_grace(void)
{
    uint64_t now_ns;

    while (current_state() == IDLE && session->ending_tid != os_tid() &&
           (now_ns = os_now_ns()) < session->grace_until_ns) {
        uint64_t left_ns = session->grace_until_ns - now_ns;

        os_unlock(&session->lock);
        os_wait(&session->state, IDLE, left_ns);
        os_lock(&session->lock);
    }
}

static void start_drain(void)
{
    if (current_state() == IDLE && identity_is_own_process() &&
        drain_start(session->ending_count > 0)) {
        session->has_had_drain = true;
        change_state(IDLE, RUNNING);
    }
}

bool session_await_running(void)
{
    enum state state = current_state();

    if (state == RUNNING || state == STOPPED)
        return state == RUNNING;
    os_lock(&session->lock);
    if (current_state() == FORKED)
        reset_after_fork();
    await_grace();
    start_drain();
    /* Read the state before unlocking. Another thread may park the session right afterwards, and
     * that must not look like a failure. */
    state = current_state();
    os_unlock(&session->lock);
    return state == RUNNING;
}

bool session_call_drain(void (*work)(void *data), void *data)
{
    bool is_done;

    if (current_state() == FORKED || current_state() == STOPPED)
        return false;
    os_lock(&session->lock);
    is_done = session_is_running() && drain_call(work, data);
    os_unlock(&session->lock);
    return is_done;
}

bool session_run_on_drain(void (*work)(void *data), void *data)
{
    uint64_t signals = os_block_signals();
    bool is_done = session_await_running() && session_call_drain(work, data);

    os_restore_signals(signals);
    return is_done;
}

struct thread *session_own_thread(void)
{
    return own_thread && session_is_current() && !thread_is_inherited(own_thread) ? own_thread
                                                                                  : NULL;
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

/* The drain saves the header as it ends. With no drain, the header is saved through its mapping. If
 * it is not mapped either, a drain is started for the purpose, but only in a process whose end a
 * reader would miss: one that has had a drain, or that began the run. */
static void park_and_save_header(void)
{
    if (store_has_started() && !header_is_mapped() &&
        (session->has_had_drain || identity_get()->began_run))
        start_drain();
    if (park())
        header_save();
}

static bool lock_own_session(uint64_t *signals)
{
    if (!session || current_state() == FORKED || !identity_is_own_process())
        return false;
    *signals = os_block_signals();
    os_lock(&session->lock);
    return true;
}

static void unlock_session(uint64_t signals)
{
    os_unlock(&session->lock);
    os_restore_signals(signals);
}

/* A vfork child records as its parent's thread. That thread's next event takes the slow path, which
 * ends the frames that the child left open. */
static void vfork_set_child_gone(bool is_gone)
{
    struct thread *thread = session_own_thread();

    if (!thread || !thread->vfork_stack)
        return;
    thread->vfork_child_gone_ns = is_gone ? os_now_ns() : 0;
    atomic_store(&thread->writer->slow_gap, 0);
}

void session_end(enum dwell_ending ending)
{
    uint64_t signals;

    if (!lock_own_session(&signals)) {
        vfork_set_child_gone(true);
        return;
    }
    session->ending_tid = os_tid();
    session->ending_count++;
    session->is_exiting |= ending == DWELL_ENDING_EXIT;
    header_set_ending(session->is_exiting ? DWELL_ENDING_EXIT : ending, os_now_ns());
    if (session_own_thread()) {
        os_lock(&own_thread->lock);
        thread_close_chunk(own_thread);
        os_unlock(&own_thread->lock);
    }
    park_and_save_header();
    session->grace_until_ns = os_now_ns() + ENDING_GRACE_NS;
    loss_report();
    unlock_session(signals);
}

void session_cancel_end(void)
{
    uint64_t signals;

    if (!lock_own_session(&signals)) {
        vfork_set_child_gone(false);
        return;
    }
    session->ending_tid = session->ending_tid == os_tid() ? 0 : session->ending_tid;
    if (session->ending_count > 0 && --session->ending_count == 0) {
        session->grace_until_ns = 0;
        session->is_exiting = false;
        header_set_ending(DWELL_ENDING_NONE, 0);
        park_and_save_header();
        os_wake_all(&session->state);
    }
    unlock_session(signals);
}

void session_run_parked(void (*work)(void *data), void *data)
{
    uint64_t signals;
    bool is_locked = lock_own_session(&signals);

    if (is_locked && park())
        drain_await_removal();
    if (work)
        work(data);
    if (is_locked)
        unlock_session(signals);
}

void session_start_drain_early(void)
{
    uint64_t signals = os_block_signals();

    if (own_thread || modules_any_instrumented() || modules_any_patched() || captures_newest() ||
        settings.features & DWELL_FEATURE_LIBCALLS)
        session_await_running();
    os_restore_signals(signals);
}

#include "drain/drain.h"

#include "drain/capabilities.h"
#include "drain/orphans.h"
#include "drain/overlap.h"
#include "drain/recent.h"
#include "drain/ring_files.h"
#include "drain/rounds.h"
#include "drain/stall.h"
#include "drain/store.h"
#include "drain/throttle.h"
#include "modules/modules.h"
#include "process/session.h"
#include "record/pause.h"
#include "record/pool.h"
#include "record/regions.h"

#include <string.h>
#include <sys/prctl.h>

#define TICK_PERIOD_NS (100 * NS_PER_MS)
/* While blocks keep coming, the drain looks for them by itself, which spares busy threads the
 * system call to wake it. */
#define NAP_NS (400 * NS_PER_US)
#define NAPPING_NS (3 * NS_PER_MS)
#define WATCH_PERIOD_MAX_NS (500 * NS_PER_MS)
#define EXEC_RETRY_NS NS_PER_MS

enum { HELPERS_MAX = 63, NAPPING_BLOCK_CHUNKS = 16, EXEC_TRIES = 2000 };
enum stage { ABSENT, STARTING, WORKING, FAILED };
enum call { CALL_NONE, CALL_ASKED, CALL_BEGUN };

struct worker {
    struct os_thread thread;
    struct saver saver;
};

/* Its atomics are sequentially consistent: each flag is set before a wake, and tested before the
 * wait that the wake ends. */
static struct drain {
    struct worker main, *helpers;
    uint32_t helper_count;
    _Atomic uint32_t stage, call, bell, helpers_bell;
    _Atomic bool is_asleep, is_napping, must_finish, helpers_must_finish;
    void (*work)(void *data);
    void *data;
} drain;

/* From before the program could pin its threads. */
static cpu_set_t cores;
static uint32_t core_count;

void drain_prepare(void)
{
    core_count = os_allowed_cores(&cores);
}

void drain_forget(void)
{
    memset(&drain, 0, sizeof drain);
    throttle_forget_lock();
    overlap_forget_lock();
}

bool drain_is_working(void)
{
    if (atomic_load(&drain.stage) == WORKING && atomic_load(&drain.main.thread.tid) == 0)
        session_stop(DWELL_LOSS_NO_THREAD);
    return atomic_load(&drain.stage) == WORKING && !session_has_stopped();
}

void drain_wake(void)
{
    atomic_fetch_add(&drain.bell, 1);
    if (atomic_exchange(&drain.is_asleep, false))
        os_wake_all(&drain.bell);
}

void drain_nudge(void)
{
    if (!atomic_load(&drain.is_napping))
        drain_wake();
}

static int help(void *data)
{
    struct worker *helper = data;

    for (;;) {
        uint32_t rung = atomic_load(&drain.helpers_bell);

        if (atomic_load(&drain.helpers_must_finish))
            return 0;
        if (!rounds_save_ready(&helper->saver, NULL))
            os_wait(&drain.helpers_bell, rung, NS_PER_S);
    }
}

static void wake_helpers(void)
{
    atomic_fetch_add(&drain.helpers_bell, 1);
    os_wake_all(&drain.helpers_bell);
}

void drain_dismiss_helpers(void)
{
    if (drain.helper_count == 0)
        return;
    atomic_store(&drain.helpers_must_finish, true);
    wake_helpers();
    for (; drain.helper_count > 0; drain.helper_count--) {
        os_thread_join(&drain.helpers[drain.helper_count - 1].thread);
        os_thread_await_removal(&drain.helpers[drain.helper_count - 1].thread);
    }
    atomic_store(&drain.helpers_must_finish, false);
}

static void share_work(void)
{
    struct backlog backlog = rounds_measure_backlog();

    if (backlog.ready_rings < 2)
        return;
    if (backlog.is_dire &&
        drain.helper_count < MIN(MIN(backlog.ready_rings, core_count) - 1, HELPERS_MAX) &&
        (drain.helpers || (drain.helpers = os_map(HELPERS_MAX * sizeof *drain.helpers)))) {
        struct worker *helper = &drain.helpers[drain.helper_count];

        drain.helper_count += os_thread_start(&helper->thread, help, helper);
    }
    if (drain.helper_count > 0)
        wake_helpers();
}

/* What the program's threads wait for, and so comes before the next block. */
static void serve_threads(void)
{
    uint32_t asked = CALL_ASKED;

    if (atomic_load(&drain.call) == CALL_ASKED &&
        atomic_compare_exchange_strong(&drain.call, &asked, CALL_BEGUN)) {
        drain.work(drain.data);
        store_save_header();
        atomic_store(&drain.call, CALL_NONE);
        os_wake_all(&drain.call);
    }
    rounds_supply_pool(&drain.main.saver);
    saver_repeat_stacks(&drain.main.saver);
}

static void answer_request(void)
{
    enum dwell_request request = header_read_request();

    if (request == DWELL_REQUEST_NONE)
        return;
    pause_switch(request == DWELL_REQUEST_PAUSE);
    store_save_header();
    header_clear_request(request);
}

struct schedule {
    uint64_t tick_ns, watch_ns, rescue_ns;
};

/* The work that comes with time. Returns false if the program has no thread left. */
static bool tick(struct schedule *next, uint64_t now_ns)
{
    next->tick_ns = now_ns + TICK_PERIOD_NS;
    /* The last one may have left by a raw system call. */
    if (os_threads_are_all_that_is_left(drain.helper_count + 1))
        return false;
    capabilities_follow_program();
    pool_keep_spare();
    answer_request();
    store_beat();
    if (now_ns >= next->watch_ns) {
        rounds_watch(&drain.main.saver);
        if (ring_files_are_outside_trace() && drain_is_working())
            recent_save();
        /* Thousands of threads take a while, and that must stay a small part of the time. But a
         * drain that was only preempted must not stay away for long. */
        next->watch_ns = now_ns + MIN((os_now_ns() - now_ns) * 50, WATCH_PERIOD_MAX_NS);
    }
    if (now_ns >= next->rescue_ns) {
        store_keep_shared_loss();
        next->rescue_ns = now_ns + orphans_rescue();
    }
    return true;
}

static void serve(void)
{
    struct schedule next = {.tick_ns = os_now_ns() + TICK_PERIOD_NS};
    uint64_t napping_until_ns = 0;

    for (;;) {
        uint32_t rung = atomic_load(&drain.bell);
        uint64_t now_ns;

        serve_threads();
        if (atomic_load(&drain.must_finish))
            return;
        share_work();
        clock_refine();
        now_ns = os_now_ns();
        if (now_ns >= next.tick_ns && !tick(&next, now_ns))
            return;
        /* Before the look at the rings, so that a thread which fills one after it sees the flag. */
        atomic_store(&drain.is_napping, now_ns < napping_until_ns);
        if (rounds_save_ready(&drain.main.saver, serve_threads)) {
            napping_until_ns =
                ring_block_chunks() >= NAPPING_BLOCK_CHUNKS ? now_ns + NAPPING_NS : 0;
            continue;
        }
        atomic_store(&drain.is_asleep, true);
        os_wait(&drain.bell, rung, now_ns < napping_until_ns ? NAP_NS : next.tick_ns - now_ns);
        atomic_store(&drain.is_asleep, false);
    }
}

static void announce_stage(enum stage stage)
{
    atomic_store(&drain.stage, stage);
    os_wake_all(&drain.stage);
}

static int run(void *unused __attribute__((unused)))
{
    int status;

    if (!os_detach_descriptors()) {
        announce_stage(FAILED);
        return 0;
    }
    os_call(prctl, PR_SET_NAME, "dwell-drain");
    os_call(sched_setaffinity, 0, sizeof cores, &cores);
    status = store_open();
    if (status == 0 && (status = pool_grow_anywhere()) == 0) {
        modules_write();
        regions_write();
        clock_refine();
        answer_request();
        announce_stage(WORKING);
        serve();
        drain_dismiss_helpers();
        rounds_save_everything(&drain.main.saver);
    } else {
        session_stop(store_loss(status));
    }
    /* After a stop, threads may still be writing, and readers will want what is there. */
    if (!session_has_unsaved_events())
        pool_retire();
    store_close(session_has_unsaved_events());
    announce_stage(status == 0 ? ABSENT : FAILED);
    return 0;
}

/* The kernel refuses a thread while another is in exec(), which may yet fail. */
static bool start_main_thread(bool may_be_in_exec)
{
    for (int tries = may_be_in_exec ? EXEC_TRIES : 1; tries > 0; tries--) {
        if (os_thread_start(&drain.main.thread, run, NULL))
            return true;
        os_wait(&drain.stage, STARTING, tries > 1 ? EXEC_RETRY_NS : 0);
    }
    return false;
}

static bool is_alive(void)
{
    return atomic_load(&drain.main.thread.tid) != 0;
}

bool drain_start(bool may_be_in_exec)
{
    struct stall stall = {0};

    atomic_store(&drain.must_finish, false);
    atomic_store(&drain.stage, STARTING);
    os_prepare_barriers();
    if (start_main_thread(may_be_in_exec)) {
        while (atomic_load(&drain.stage) == STARTING && is_alive() &&
               stall_wait(&stall, &drain.stage, STARTING))
            continue;
    }
    if (atomic_load(&drain.stage) != WORKING)
        session_stop(DWELL_LOSS_NO_THREAD);
    return drain_is_working();
}

bool drain_call(void (*work)(void *data), void *data)
{
    struct stall stall = {0};
    uint32_t call;

    drain.work = work;
    drain.data = data;
    atomic_store(&drain.call, CALL_ASKED);
    drain_wake();
    while ((call = atomic_load(&drain.call)) != CALL_NONE && is_alive() &&
           stall_wait(&stall, &drain.call, call))
        continue;
    return atomic_exchange(&drain.call, CALL_NONE) == CALL_NONE;
}

bool drain_finish(void)
{
    struct stall stall = {0};
    uint32_t tid;

    atomic_store(&drain.must_finish, true);
    drain_wake();
    /* Pairs with the kernel's store when the thread ends. */
    while ((tid = atomic_load(&drain.main.thread.tid)) != 0 &&
           stall_wait(&stall, &drain.main.thread.tid, tid))
        continue;
    return tid == 0;
}

void drain_await_removal(void)
{
    os_thread_await_removal(&drain.main.thread);
}

/* The main drain thread. It goes through these stages:
 *
 *   ABSENT   -> STARTING  A thread of the program, in drain_start().
 *   STARTING -> WORKING   The drain, once it has opened the trace and made the first chunk.
 *   STARTING -> FAILED    The drain, if it could not. Recording stops.
 *   WORKING  -> ABSENT    The drain, after drain_finish() or when the program has no thread left.
 *                         It first stops its helpers, saves every ring and closes the files.
 *
 * While it is WORKING, each round of serve() does the following:
 *
 *   1. It does what threads are waiting for: a drain_call(), and chunks for the pool. This is
 *      repeated after each block of step 4.
 *   2. It wakes or starts helpers if several rings are ready.
 *   3. Once in TICK_PERIOD_NS, it does the periodic work of tick(). It also settles run delays,
 *      lets the sampler work, and looks for slow calls under --snapshot-if.
 *   4. It saves one block from each ring that has one ready.
 *   5. If no ring had, it sleeps on the wake futex until the next poll or tick.
 *
 * A drain_call() goes from CALL_NONE to CALL_ASKED in the caller, and then to CALL_BEGUN and back
 * to CALL_NONE in the drain. A caller that gives up waiting stores CALL_NONE itself. */
#include "drain/drain.h"

#include "clock/clock.h"
#include "drain/block_writer.h"
#include "drain/collect.h"
#include "drain/helpers.h"
#include "drain/module_writer.h"
#include "drain/pause.h"
#include "drain/recent.h"
#include "drain/run_delays.h"
#include "drain/snapshots.h"
#include "drain/supply.h"
#include "filter/budget.h"
#include "modules/modules.h"
#include "ring/consumer.h"
#include "ring/pool.h"
#include "ring/ring.h"
#include "ring/stall.h"
#include "store/header.h"
#include "store/loss.h"
#include "store/orphans.h"
#include "store/regions.h"
#include "store/ring_files.h"
#include "store/store.h"
#include "thread/counters.h"

#define TICK_PERIOD_NS (100 * NS_PER_MS)
/* For POLLING_NS after each block, the drain polls for the next, which spares busy threads the
 * system call to wake it. */
#define POLL_PERIOD_NS (400 * NS_PER_US)
#define POLLING_NS (3 * NS_PER_MS)
#define WATCH_PERIOD_MAX_NS (500 * NS_PER_MS)
#define EXEC_RETRY_NS NS_PER_MS

enum { POLLING_BLOCK_CHUNKS = 16, EXEC_TRIES = 2000 };
enum stage { ABSENT, STARTING, WORKING, FAILED };
enum call { CALL_NONE, CALL_ASKED, CALL_BEGUN };

/* These atomics are sequentially consistent. Each is stored before a wake, and loaded before the
 * wait that the wake ends. The store of CALL_ASKED publishes `work` and `data` to
 * serve_threads(). */
static PER_PROCESS struct drain {
    struct worker main;
    _Atomic uint32_t stage, call;
    _Atomic bool must_finish;
    void (*work)(void *data);
    void *data;
} drain;

/* The cores that were allowed at the start, before the program could pin its threads. */
static INHERITED cpu_set_t cores;
static INHERITED uint32_t core_count;

static INHERITED uint64_t (*serve_sampler)(uint64_t now_ns);

void drain_set_sampler(uint64_t (*serve)(uint64_t now_ns))
{
    serve_sampler = serve;
}

void drain_prepare(void)
{
    core_count = os_allowed_cores(&cores);
}

/* Does the work that cannot wait until every ring has had its turn. */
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
    supply_pool(&drain.main.writer);
    block_writer_repeat_stacks(&drain.main.writer);
}

/* Answers `dwell pause`, `resume` and `snapshot`, which leave their request in the header. */
static void answer_request(void)
{
    enum dwell_request request = header_read_request();

    if (request == DWELL_REQUEST_NONE)
        return;
    if (request == DWELL_REQUEST_UPDATE)
        snapshots_update_rings(&drain.main.writer);
    else
        pause_switch(request == DWELL_REQUEST_PAUSE);
    store_save_header();
    header_clear_request(request);
}

void drain_follow_capabilities(void)
{
    if (!os_find_excess_capabilities(false))
        return;
    helpers_stop();
    snapshots_await_thread();
    os_find_excess_capabilities(true);
}

bool drain_take_credentials(const struct credentials *credentials)
{
    helpers_stop();
    snapshots_await_thread();
    os_regain_root();
    store_follow_user(credentials->users[1]);
    return os_credentials_take(credentials);
}

/* When each kind of periodic work is next due. */
struct schedule {
    uint64_t tick_ns, watch_ns, rescue_ns;
};

/* Does the periodic work. Returns false if the program has no thread left. */
static bool tick(struct schedule *next, uint64_t now_ns)
{
    next->tick_ns = now_ns + TICK_PERIOD_NS;
    /* The program's last thread may have left by a raw system call, which no wrapper sees. The
     * thread of a snapshot ends unasked, so while there may be one, ours cannot be counted. */
    if (!snapshots_may_have_thread() && os_only_threads_left(helpers_count() + 1))
        return false;
    drain_follow_capabilities();
    pool_ensure_spare();
    answer_request();
    store_heartbeat();
    /* A thread that is only ever preempted does not ask, and its errors would add up. */
    run_delay_ask();
    module_writer_add_needed_images();
    if (modules_any_patched())
        budget_measure_load(now_ns, counters_revoke_in_turn(budget_turns()));
    if (now_ns >= next->watch_ns) {
        collect_from_slow_threads(&drain.main.writer);
        if (ring_files_are_outside_trace() && consumer_is_working())
            recent_save();
        /* Checking thousands of threads takes a while, so it gets at most a fiftieth of the drain's
         * time. The limit is for a check that seemed long only because the drain was preempted. */
        next->watch_ns = now_ns + MIN((os_now_ns() - now_ns) * 50, WATCH_PERIOD_MAX_NS);
    }
    if (now_ns >= next->rescue_ns) {
        store_copy_shared_loss();
        next->rescue_ns = now_ns + orphans_rescue();
    }
    return true;
}

static void serve(void)
{
    struct schedule next = {.tick_ns = os_now_ns() + TICK_PERIOD_NS};
    uint64_t polling_until_ns = 0;

    for (;;) {
        uint32_t wake_count = consumer_wake_count();
        uint64_t now_ns, due_ns, sleep_ns;

        serve_threads();
        if (atomic_load(&drain.must_finish))
            return;
        helpers_share_work(core_count);
        clock_refine();
        now_ns = os_now_ns();
        due_ns = run_delays_serve(now_ns);
        /* Before the tick, whose revocation hides that threads are counting. */
        if (serve_sampler) {
            uint64_t sampler_ns = serve_sampler(now_ns);

            due_ns = MIN(due_ns, sampler_ns);
        }
        if (now_ns >= next.tick_ns && !tick(&next, now_ns))
            return;
        snapshots_serve(&drain.main.writer, now_ns);
        sleep_ns = now_ns < polling_until_ns ? POLL_PERIOD_NS : next.tick_ns - now_ns;
        /* This comes before the rings are checked. A thread that seals a chunk after that check
         * then sees whether it must wake the drain. */
        consumer_set_polling(now_ns < polling_until_ns);
        if (collect_ready_blocks(&drain.main.writer, serve_threads)) {
            polling_until_ns =
                ring_block_chunks() >= POLLING_BLOCK_CHUNKS ? now_ns + POLLING_NS : 0;
            continue;
        }
        consumer_sleep(wake_count, MIN(sleep_ns, due_ns - now_ns));
    }
}

void drain_recycle_threads(void *unused __attribute__((unused)))
{
    collect_from_ended_threads(&drain.main.writer);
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
    os_set_own_name("dwell-drain");
    os_set_allowed_cores(&cores);
    status = store_open();
    if (status == 0)
        status = pool_grow_anywhere();
    if (!loss_stop_on_error(status)) {
        module_writer_update(NULL);
        regions_write();
        clock_refine();
        answer_request();
        consumer_set_thread(&drain.main.thread);
        announce_stage(WORKING);
        serve();
        helpers_stop();
        supply_and_flush(&drain.main.writer);
        module_writer_add_needed_images();
        snapshots_finish();
    }
    /* If recording has stopped, the chunks stay: threads may still be writing to them, and readers
     * want their events. */
    if (!loss_has_unsaved_events())
        pool_retire();
    recent_close(loss_has_unsaved_events());
    ring_files_close(loss_has_unsaved_events());
    store_close();
    consumer_set_thread(NULL);
    announce_stage(status == 0 ? ABSENT : FAILED);
    return 0;
}

/* The kernel refuses to start a thread while another is in exec(). That exec may yet fail, so try
 * again for a while. */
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
        loss_stop(DWELL_LOSS_NO_THREAD);
    return consumer_is_working();
}

bool drain_call(void (*work)(void *data), void *data)
{
    struct stall stall = {0};
    uint32_t call;

    drain.work = work;
    drain.data = data;
    atomic_store(&drain.call, CALL_ASKED);
    consumer_wake();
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
    consumer_wake();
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

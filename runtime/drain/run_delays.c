/* The kernel adds to a thread's run delay each time the thread gets a core. What was added since
 * the last reading, less the preemptions that the thread has measured itself, belongs to the listed
 * waits. Most often there is just one, which gets all of it.
 *
 * Several waits share it equally for each switch, since how long a thread waits for a core does not
 * depend on how long it was blocked. A wait that is shorter than its share must have found a core
 * free, so it gets only what the others cannot hold. */
#include "drain/run_delays.h"

#include "drain/cost_limit.h"
#include "thread/threads.h"

/* Settling on request may take this much CPU time at once: see cost_limit.h. */
#define BURST_NS (20 * NS_PER_MS)
/* About what it costs to wake the drain and put it to sleep again. */
#define WAKE_NS (10 * NS_PER_US)

enum { SHARING_ROUNDS_MAX = 8 };

static struct listed_wait *earlier(const struct listed_wait *wait)
{
    return (struct listed_wait *)dwell_slot_address(wait->link.what);
}

static uint64_t delay_of(const struct listed_wait *wait)
{
    return dwell_slot_address(wait->note.what) >> DWELL_WAIT_CAUSE_BITS;
}

static void add_delay(struct listed_wait *wait, uint64_t ns)
{
    uint64_t value = (delay_of(wait) + ns) << DWELL_WAIT_CAUSE_BITS | DWELL_WAIT_OTHER;

    /* A reader of the rings file sees the old word or the new. The encoder comes after the lock. */
    __atomic_store_n(&wait->note.what, dwell_note_what(DWELL_NOTE_WAITED, value), __ATOMIC_RELAXED);
}

/* The wait's number of shares: 0 if it is full, or shorter than `least_ns` for each. */
static double shares_of(const struct listed_wait *wait, double least_ns)
{
    double switches = (double)wait->link.when;

    return delay_of(wait) < wait->note.when && (double)wait->note.when >= least_ns * switches
               ? switches
               : 0;
}

static double count_shares(const struct listed_wait *last, double least_ns)
{
    double shares = 0;

    for (const struct listed_wait *wait = last; wait; wait = earlier(wait))
        shares += shares_of(wait, least_ns);
    return shares;
}

/* Returns what the waits could not hold. */
static uint64_t share_out(struct listed_wait *last, uint64_t ns, double least_ns)
{
    for (int round = 0; round < SHARING_ROUNDS_MAX && ns > 0; round++) {
        double shares = count_shares(last, least_ns), share_ns = (double)ns / MAX(shares, 1) + 1;

        if (shares == 0)
            break;
        for (struct listed_wait *wait = last; wait; wait = earlier(wait)) {
            uint64_t due_ns = (uint64_t)(share_ns * shares_of(wait, least_ns));
            uint64_t given_ns = MIN(MIN(due_ns, ns), wait->note.when - delay_of(wait));

            add_delay(wait, given_ns);
            ns -= given_ns;
        }
    }
    return ns;
}

/* A vfork child reports its own switches as its parent's, so a count may fall. */
static uint64_t rise(uint64_t before, uint64_t after)
{
    return (int64_t)(after - before) > 0 ? after - before : 0;
}

/* Shares the delay among the listed waits, the runtime's own, and those that the thread has yet to
 * notice. Returns the part of the last, which is left for the next reading. */
static uint64_t divide(const struct thread *thread, const struct run_delay_news *news,
                       struct os_run_delay kernel)
{
    const struct run_delay *delay = &thread->run_delay;
    const struct switch_totals *before = &delay->settled_totals, *now = &news->totals;
    uint64_t ns = rise(delay->settled_delay_ns + now->runnable_ns - before->runnable_ns, kernel.ns);
    /* A thread's first arrival on a core follows no switch. */
    double unnoticed = (double)rise(now->switches + 1, kernel.arrivals);
    double untraced = (double)rise(before->untraced_switches, now->untraced_switches);
    double share_ns = (double)ns / MAX(count_shares(news->last, 0) + untraced + unnoticed, 1);
    uint64_t unnoticed_ns = 0, held_ns;

    if (unnoticed > 0)
        thread_clock_peek(&thread->clock, os_now_ns(), &unnoticed_ns);
    held_ns = MIN((uint64_t)(share_ns * unnoticed), unnoticed_ns);
    ns = rise((uint64_t)(share_ns * untraced) + held_ns, ns);
    for (struct listed_wait *wait = news->last; wait; wait = earlier(wait))
        add_delay(wait, 0);
    ns = share_out(news->last, share_out(news->last, ns, share_ns), 0);
    return MIN(held_ns + ns, unnoticed_ns);
}

static void settle(struct thread *thread, bool needs_reading)
{
    struct run_delay *delay = &thread->run_delay;
    struct run_delay_news news;
    struct os_run_delay kernel;

    os_lock(&delay->settling);
    /* The news is taken first, so that the kernel's sum covers all of it. */
    os_lock(&delay->lock);
    news = delay->news;
    delay->news.last = NULL;
    os_unlock(&delay->lock);
    if ((news.last || needs_reading) && os_read_run_delay(thread->clock.tid, &kernel)) {
        delay->settled_delay_ns = kernel.ns - divide(thread, &news, kernel);
        delay->settled_totals = news.totals;
    }
    atomic_store_explicit(&delay->settled_listed_ns, news.listed_ns, memory_order_relaxed);
    os_unlock(&delay->settling);
}

void run_delays_settle(struct thread *thread)
{
    settle(thread, false);
}

void run_delays_skip_pause(struct thread *thread)
{
    settle(thread, clock_has_run_delay);
}

static void serve_thread(struct thread *thread, bool is_due)
{
    struct run_delay *delay = &thread->run_delay;
    bool is_awaited = atomic_load(&delay->is_awaited);

    if (!is_awaited && !(is_due && atomic_load(&delay->has_news)))
        return;
    settle(thread, atomic_exchange(&delay->has_news, false));
    if (is_awaited) {
        atomic_store(&delay->is_awaited, false);
        os_wake_all(&delay->is_awaited);
    }
}

uint64_t run_delays_serve(uint64_t now_ns)
{
    static PER_PROCESS uint64_t due_ns;
    uint32_t request = atomic_load(&run_delay_request);
    bool is_due = request & RUN_DELAY_ASKED && now_ns >= due_ns;
    uint64_t before_ns = 0, after_ns = 0;

    if (!is_due && !(request & RUN_DELAY_AWAITED))
        return request ? due_ns : UINT64_MAX;
    atomic_fetch_and(&run_delay_request, is_due ? 0 : RUN_DELAY_ASKED);
    os_cpu_ns(0, OS_CPU_PRECISE, &before_ns);
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (atomic_load(&thread->state) != THREAD_FREE)
            serve_thread(thread, is_due);
    }
    os_cpu_ns(0, OS_CPU_PRECISE, &after_ns);
    if (is_due)
        due_ns = cost_limit_charge(due_ns, now_ns, after_ns - before_ns + WAKE_NS, BURST_NS);
    if (due_ns <= now_ns)
        return UINT64_MAX;
    /* The budget is spent. While the request stands, no thread makes a system call to repeat it. */
    atomic_fetch_or(&run_delay_request, RUN_DELAY_ASKED);
    return due_ns;
}

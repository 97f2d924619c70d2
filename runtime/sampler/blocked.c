#include "sampler/blocked.h"

#include "drain/blocked_threads.h"
#include "drain/cost_limit.h"
#include "os/sampling.h"
#include "process/mode.h"
#include "ring/consumer.h"
#include "sampler/sample.h"
#include "thread/counters.h"
#include "thread/threads.h"

/* A wait that is longer than two of these is found. */
#define POLL_PERIOD_NS (4 * NS_PER_MS)
/* Polling goes on for this long after the last counted call. */
#define POLLING_NS (200 * NS_PER_MS)

/* With many threads, polls are made less often: see cost_limit.h. This burst keeps a single poll
 * that unwinds from delaying the next. */
#define BURST_NS (5 * NS_PER_MS)
/* The end of a sampled wait is found to within this part of its length. */
enum { WAIT_DIVISOR = 32 };

static PER_PROCESS struct {
    uint64_t polled_ns, due_ns, until_ns, watch_ns;
    uint64_t allowed_ns;    /* From cost_limit_charge(). */
    _Atomic bool is_active; /* A hint, which needs no ordering. */
    /* Sequentially consistent: the drain sets `is_unwinding` and then reads `unloadings`, and an
     * unloading thread does the opposite. */
    _Atomic uint32_t is_unwinding;
    _Atomic int32_t unloadings;
} polls;

void blocked_begin_unloading(void)
{
    /* A forked child may have inherited the flag, so the wait is bounded. */
    enum { WAITS_MAX = 1000 };

    atomic_fetch_add(&polls.unloadings, 1);
    for (int i = 0; i < WAITS_MAX && atomic_load(&polls.is_unwinding); i++)
        os_wait(&polls.is_unwinding, true, NS_PER_MS);
}

void blocked_end_unloading(void)
{
    /* In a forked child, the count may have been zeroed since it was raised. */
    if (atomic_fetch_sub(&polls.unloadings, 1) <= 0)
        atomic_fetch_add(&polls.unloadings, 1);
}

void blocked_note_running(const struct thread *thread)
{
    if (!atomic_load_explicit(&polls.is_active, memory_order_relaxed) && counters_are_armed(thread))
        consumer_wake();
}

static bool unwind_thread(const struct thread *thread, struct sample *sample)
{
    struct arch_registers registers;

    sample->count = 0;
    if (!os_find_blocked_thread(thread->clock.tid, &registers))
        return false;
    atomic_store(&polls.is_unwinding, true);
    if (atomic_load(&polls.unloadings) <= 0)
        sample_unwind_blocked(sample, registers);
    atomic_store(&polls.is_unwinding, false);
    return sample->count > 0;
}

/* The frame that the wait belongs to: the innermost of a patched module, as if its call had been
 * timed. Returns the number of frames if a timed call has the wait already. */
static uint32_t find_waiter(const struct sample *sample)
{
    for (uint32_t i = 0; i < sample->count; i++) {
        if (sample->frames[i].may_be_counted)
            return i;
        if (sample->frames[i].limit != 0)
            break;
    }
    return sample->count;
}

static bool has_stood_still(const struct thread *thread)
{
    uint64_t cpu_ns;

    return os_cpu_ns(thread->clock.tid, OS_CPU_PRECISE, &cpu_ns) &&
           cpu_ns == thread->sampling.polled_cpu_ns;
}

static void sample_wait(struct thread *thread)
{
    struct sampling *sampling = &thread->sampling;
    struct sample sample;
    uint32_t first;

    if (!unwind_thread(thread, &sample) || (first = find_waiter(&sample)) == sample.count ||
        !os_try_lock(&thread->lock))
        return;
    sampling->is_sampled_blocked = blocked_threads_open_ring(thread) && has_stood_still(thread);
    if (sampling->is_sampled_blocked)
        sample_put(thread, &sample, first, DWELL_SAMPLE_BLOCKED, os_now_ns() - sampling->ran_ns);
    thread_give_position(thread);
    os_unlock(&thread->lock);
}

/* A thread that has run without an event may be in another wait by now. */
static void end_wait(struct thread *thread)
{
    static const struct sample empty;

    thread->sampling.is_sampled_blocked = false;
    if (atomic_load(&thread->writer->slow_gap) != 0 || !os_try_lock(&thread->lock))
        return;
    if (blocked_threads_open_ring(thread))
        sample_put(thread, &empty, 0, DWELL_SAMPLE_BLOCKED, 0);
    thread_give_position(thread);
    os_unlock(&thread->lock);
}

static void poll_thread(struct thread *thread)
{
    struct sampling *sampling = &thread->sampling;
    uint64_t cpu_ns;

    if (!os_cpu_ns(thread->clock.tid, OS_CPU_PRECISE, &cpu_ns))
        return;
    if (cpu_ns != sampling->polled_cpu_ns) {
        if (sampling->is_sampled_blocked)
            end_wait(thread);
        sampling->polled_cpu_ns = cpu_ns;
        sampling->ran_ns = polls.polled_ns;
        sampling->was_examined = false;
    } else if (!sampling->was_examined) {
        sampling->was_examined = true;
        sample_wait(thread);
    }
}

/* A sampled wait must be watched until it ends, however long ago the last call was counted. */
static bool needs_polling(const struct thread *thread, uint64_t now_ns)
{
    return atomic_load(&thread->state) == THREAD_ACTIVE && mode_is_recording() &&
           (now_ns < polls.until_ns || thread->sampling.is_sampled_blocked);
}

static void poll_threads(uint64_t now_ns)
{
    uint64_t before_ns = 0, after_ns = 0, shortest_wait_ns = UINT64_MAX;

    os_cpu_ns(0, OS_CPU_PRECISE, &before_ns);
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (counters_are_armed(thread))
            polls.until_ns = now_ns + POLLING_NS;
        if (!needs_polling(thread, now_ns))
            continue;
        poll_thread(thread);
        if (thread->sampling.is_sampled_blocked)
            shortest_wait_ns = MIN(shortest_wait_ns, now_ns - thread->sampling.ran_ns);
    }
    os_cpu_ns(0, OS_CPU_PRECISE, &after_ns);
    polls.polled_ns = now_ns;
    polls.allowed_ns = cost_limit_charge(polls.allowed_ns, now_ns, after_ns - before_ns, BURST_NS);
    polls.due_ns = MAX(now_ns + POLL_PERIOD_NS, polls.allowed_ns);
    polls.watch_ns = MAX(polls.due_ns, now_ns + shortest_wait_ns / WAIT_DIVISOR);
    atomic_store_explicit(&polls.is_active, now_ns < polls.until_ns, memory_order_relaxed);
}

uint64_t blocked_poll(uint64_t now_ns)
{
    if (now_ns >= polls.due_ns)
        poll_threads(now_ns);
    return now_ns < polls.until_ns ? polls.due_ns : polls.watch_ns;
}

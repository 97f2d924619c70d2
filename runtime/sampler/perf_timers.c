#include "sampler/perf_timers.h"

#include "os/sampling.h"
#include "process/mode.h"
#include "process/settings.h"
#include "ring/consumer.h"
#include "session/session.h"

/* A thread that blocks the signal stops being busy after this long, so few signals can queue up. */
#define BUSY_NS (500 * NS_PER_MS)

enum {
    /* A thread is busy if it leaves its core at most SWITCHES_MAX times in JUDGED_TICKS. */
    JUDGED_TICKS = 8,
    SWITCHES_MAX = 32,
    /* The period is random, so that it cannot be in step with the program. */
    PERIOD_NS_MIN = 1350000,
    PERIOD_SPREAD_NS = 100000,
};

/* A hint, which needs no ordering. */
static INHERITED _Atomic bool is_refused;

void perf_timers_note_tick(struct sampling *sampling)
{
    /* --user-sys counts ticks, so all its samples must be ticks. */
    if (settings.features & DWELL_FEATURE_USER_SYS ||
        atomic_load_explicit(&is_refused, memory_order_relaxed))
        return;
    if (sampling->ticks++ % JUDGED_TICKS == 0) {
        struct os_switches switches = os_own_switches();
        uint64_t last = sampling->switches;

        sampling->switches = switches.blocked + switches.preempted;
        sampling->is_busy = sampling->ticks > 1 && sampling->switches - last <= SWITCHES_MAX;
    }
    if (!sampling->is_busy)
        return;
    atomic_store_explicit(&sampling->busy_ns, os_now_ns(), memory_order_relaxed);
    if (atomic_load_explicit(&sampling->perf_period_ns, memory_order_relaxed) == 0)
        consumer_wake();
}

static void set_period(struct sampling *sampling, uint32_t period_ns)
{
    atomic_store_explicit(&sampling->perf_period_ns, period_ns, memory_order_relaxed);
}

static void start(struct thread *thread)
{
    struct sampling *sampling = &thread->sampling;
    uint32_t period_ns = PERIOD_NS_MIN + (uint32_t)(os_random() % PERIOD_SPREAD_NS);
    int fd = os_perf_timer_start(thread->clock.tid, period_ns);

    if (fd < 0) {
        atomic_store_explicit(&sampling->busy_ns, 0, memory_order_relaxed);
        if (fd != -ESRCH && fd != -EAGAIN)
            atomic_store_explicit(&is_refused, true, memory_order_relaxed);
        return;
    }
    sampling->perf_fd = fd;
    sampling->perf_drain = os_tid();
    sampling->perf_serial = thread->serial;
    set_period(sampling, period_ns);
}

void perf_timers_update(struct thread *thread, uint64_t now_ns)
{
    struct sampling *sampling = &thread->sampling;
    uint64_t busy_ns = atomic_load_explicit(&sampling->busy_ns, memory_order_relaxed);
    bool is_wanted = busy_ns != 0 && now_ns < busy_ns + BUSY_NS && mode_is_recording() &&
                     atomic_load(&thread->state) == THREAD_ACTIVE;

    if (sampling->perf_drain != 0) {
        bool is_open = sampling->perf_drain == os_tid();

        if (is_open && is_wanted && sampling->perf_serial == thread->serial)
            return;
        if (is_open)
            os_close(sampling->perf_fd);
        sampling->perf_drain = 0;
        set_period(sampling, 0);
    }
    if (is_wanted)
        start(thread);
}

static void update_now(void *thread)
{
    perf_timers_update(thread, os_now_ns());
}

void perf_timers_stop_own(struct thread *thread)
{
    if (atomic_exchange_explicit(&thread->sampling.busy_ns, 0, memory_order_relaxed) != 0)
        session_call_drain(update_now, thread);
}

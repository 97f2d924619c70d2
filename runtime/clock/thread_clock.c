#include "clock/thread_clock.h"

#include "process/settings.h"

enum {
    /* Leaving the CPU and coming back takes longer than this, so a shorter gap is all CPU time. */
    SHORT_GAP_NS = 2000,
    /* Shorter than a timer interrupt, so that --user-sys sees in which gap each tick fell. */
    SHORT_GAP_WITH_TICKS_NS = 600,
    /* After a gap this long, the clock is read at once. Otherwise it is read once in a period. */
    LONG_GAP_NS = 50000,
    READ_PERIOD_NS = 200000,
    LONG_READ_PERIOD_NS = 1000000, /* Without a fine CPU clock. */
    /* Below this, a difference between the two clocks is noise. */
    NOISE_NS = 1000,
    /* A hidden wait counts if it is longer than SUSPECT_WAIT_NS. The other two are explained in
     * thread_clock.h. */
    SUSPECT_WAIT_NS = 3000,
    SUSPECT_READS = 4,
    EAGER_READS = 48,
    /* If a reading takes this much longer than usual, the thread lost the CPU during it. */
    READ_SLACK_NS = 4000,
    /* The estimate of a reading's cost falls at once, but rises by at most an eighth plus this. */
    READ_COST_STEP_NS = 50,
    /* The coarse wall clock moves at another core's tick. This core's tick follows within this. */
    TICK_SKEW_NS = 200000,
    /* Blocking signals takes less than this, unless the thread was interrupted. */
    ARRIVAL_NS_MAX = 2000,
};

INHERITED struct stopwatch recorded_wall;

static bool records_cpu_time(void)
{
    return settings.clock < DWELL_CLOCK_WALL;
}

/* Gives wall minus CPU time, less what is already accounted for. `known_wait_ns` needs no ordering,
 * since only thread_clock_peek() reads it without the thread's lock. */
static bool read_unknown_wait(const struct thread_clock *clock, uint64_t now_ns, int64_t *wait_ns)
{
    uint64_t cpu_ns;

    if (!records_cpu_time() || !os_cpu_ns(clock->tid, OS_CPU_PRECISE, &cpu_ns))
        return false;
    *wait_ns = (int64_t)(stopwatch_read(&recorded_wall, now_ns) -
                         stopwatch_read(&clock->recorded_cpu, cpu_ns)) -
               atomic_load_explicit(&clock->known_wait_ns, memory_order_relaxed);
    return true;
}

/* Returns how much of `wait_ns` to report. Noise is left for the next reading, so that errors
 * cannot add up. */
static uint64_t account_for_wait(struct thread_clock *clock, int64_t wait_ns, uint64_t now_ns)
{
    if (clock_is_sandboxed) {
        uint64_t passed_ns = now_ns - MIN(clock->cpu_read_ns, now_ns);

        atomic_fetch_add_explicit(&clock->known_wait_ns, wait_ns, memory_order_relaxed);
        clock->cpu_read_ns = now_ns;
        return coarse_clock_find_wait(&clock->coarse, clock->place, wait_ns, passed_ns);
    }
    if (wait_ns > NOISE_NS || wait_ns < -NOISE_NS / 2)
        atomic_fetch_add_explicit(&clock->known_wait_ns, wait_ns, memory_order_relaxed);
    return wait_ns > NOISE_NS ? (uint64_t)wait_ns : 0;
}

/* Counts the user and system ticks that the kernel has charged since the last reading. */
static void read_ticks(struct thread_clock *clock, struct reading *reading)
{
    uint64_t jiffy_ns = os_clock_ns(CLOCK_MONOTONIC_COARSE);
    uint64_t all_ns, user_ns;

    if (!os_cpu_ns(clock->tid, OS_CPU_TICKS_ALL, &all_ns))
        return;
    if (all_ns / clock_kernel_tick_ns > clock->all_ticks &&
        os_cpu_ns(clock->tid, OS_CPU_TICKS_USER, &user_ns)) {
        uint64_t ticks = all_ns / clock_kernel_tick_ns - clock->all_ticks;

        reading->user_ticks = MIN(user_ns / clock_kernel_tick_ns - clock->user_ticks, ticks);
        reading->system_ticks = ticks - reading->user_ticks;
        clock->user_ticks += reading->user_ticks;
        clock->all_ticks += ticks;
    } else if (jiffy_ns != clock->sampled_jiffy_ns) {
        if (clock->jiffy_noticed_ns == 0)
            clock->jiffy_noticed_ns = reading->until_ns;
        if (reading->until_ns - clock->jiffy_noticed_ns < TICK_SKEW_NS)
            return;
    }
    clock->sampled_jiffy_ns = jiffy_ns;
    clock->jiffy_noticed_ns = 0;
}

/* The calling thread's context switches since it last asked, in which it waited for `wait_ns`. */
static struct os_switches take_switches(struct thread_clock *clock, uint64_t wait_ns)
{
    struct os_switches before = clock->switches, taken;

    if (!clock_is_sandboxed)
        clock->switches = os_own_switches();
    taken = (struct os_switches){clock->switches.blocked - before.blocked,
                                 clock->switches.preempted - before.preempted};
    clock->totals.switches = clock->switches.blocked + clock->switches.preempted;
    if (taken.blocked == 0 && taken.preempted > 0)
        clock->totals.runnable_ns += wait_ns;
    return taken;
}

void thread_clock_start(struct thread_clock *clock, uint32_t tid)
{
    *clock = (struct thread_clock){.tid = tid, .reads_since_wait = SUSPECT_READS};
    if (atomic_load_explicit(&recorded_wall.word, memory_order_relaxed) & 1)
        stopwatch_set_running(&clock->recorded_cpu, 0, false);
    thread_clock_read(clock, os_now_ns(), true, true);
    clock->coarse = (struct coarse_clock){0};
    if (clock_has_run_delay)
        take_switches(clock, 0);
    /* The thread also waited for a core before it first ran. */
    clock->totals.untraced_switches = clock->totals.switches + 1;
    /* The thread's first slow path began before this reading. Letting it read from its own start
     * makes the time spent starting the drain count as the runtime's. */
    clock->read_until_ns = 0;
}

bool thread_clock_can_defer_read(struct thread_clock *clock, uint64_t gap, uint64_t counter)
{
    if (counter - gap == clock->armed.counter && gap < clock->leaving_gap)
        return true;
    if (gap >= clock->tolerated_gap || (int64_t)(counter - clock->read_deadline) >= 0)
        return false;
    if (settings.features & DWELL_FEATURE_USER_SYS && !clock_is_sandboxed &&
        os_clock_ns(CLOCK_MONOTONIC_COARSE) != clock->sampled_jiffy_ns)
        return false;
    atomic_store_explicit(&clock->has_unread_gap, true, memory_order_relaxed);
    return true;
}

/* A wait is hidden if it fell in a gap that was not long. It may then be charged to the wrong gap,
 * so if that happens often, every gap that is not short gets a reading. A long wait in one piece,
 * as of a server's thread for its next request, fits in no such gap. */
static void adjust_eagerness(struct thread_clock *clock, const struct reading *reading)
{
    bool was_hidden =
        !clock_is_sandboxed && reading->wait_ns > SUSPECT_WAIT_NS &&
        ((reading->covers_unread_gap && reading->switches > 1) || reading->wait_ns < LONG_GAP_NS);

    if (was_hidden && (clock->reads_since_wait < SUSPECT_READS || clock->eager_reads > 0))
        clock->eager_reads = EAGER_READS;
    else if (clock->eager_reads > 0)
        clock->eager_reads--;
    clock->reads_since_wait = was_hidden ? 0 : MIN(clock->reads_since_wait + 1, SUSPECT_READS);
}

static uint64_t usual_read_limit_ns(const struct thread_clock *clock)
{
    return READ_SLACK_NS + 3 * clock->read_cost_ns;
}

struct reading thread_clock_read(struct thread_clock *clock, uint64_t until_ns, bool needs_cpu,
                                 bool may_extend)
{
    enum { TRIES = 3 };
    /* The drain may have taken a later reading while this thread was blocked. */
    struct reading reading = {.until_ns = MAX(until_ns, clock->read_until_ns)};
    int64_t wait_ns = 0, paused_ns;

    /* The kernel often notices that a thread's time slice is over just when the thread reads its
     * CPU clock. That preemption was due anyway, so the reading is extended over it, and it counts
     * as the program's wait. */
    for (int i = 1; (needs_cpu || clock->has_unread_gap) &&
                    (reading.has_cpu = read_unknown_wait(clock, reading.until_ns, &wait_ns));
         i++) {
        uint64_t after_ns = os_now_ns();
        uint64_t cost_ns = after_ns - reading.until_ns;

        clock->read_cost_ns =
            MIN(cost_ns, clock->read_cost_ns + clock->read_cost_ns / 8 + READ_COST_STEP_NS);
        if (!may_extend || clock_is_sandboxed || i == TRIES || cost_ns < usual_read_limit_ns(clock))
            break;
        reading.until_ns = after_ns;
        reading.was_extended |= wait_ns < (int64_t)cost_ns;
    }
    clock->read_until_ns = reading.until_ns;
    if (reading.has_cpu) {
        reading.wait_ns = account_for_wait(clock, wait_ns, reading.until_ns);
        reading.covers_unread_gap = clock->has_unread_gap;
        atomic_store_explicit(&clock->has_unread_gap, false, memory_order_relaxed);
    }
    if (reading.has_cpu && settings.features & DWELL_FEATURE_USER_SYS)
        read_ticks(clock, &reading);
    paused_ns = (int64_t)(reading.until_ns - stopwatch_read(&recorded_wall, reading.until_ns) -
                          clock->paused_ns);
    reading.paused_ns = (uint64_t)MAX(paused_ns, 0);
    clock->paused_ns += reading.paused_ns;
    if (reading.paused_ns > clock_kernel_tick_ns)
        reading.user_ticks = reading.system_ticks = 0;
    return reading;
}

void thread_clock_find_cause(struct thread_clock *clock, struct reading *reading)
{
    if (reading->wait_ns > 0) {
        struct os_switches switches = take_switches(clock, reading->wait_ns);

        reading->switches = switches.blocked + switches.preempted;
        /* The thread could have run unless it blocked: a wait without any context switch was caused
         * by the hypervisor or an interrupt. A sandbox counts no switches at all. */
        reading->is_runnable =
            switches.blocked == 0 && (clock_has_run_delay || clock->totals.switches > 0);
        if (reading->is_runnable && !clock->has_yielded)
            reading->cause = reading->was_extended ? DWELL_WAIT_TURN_OVER : DWELL_WAIT_PREEMPTED;
    }
    if (reading->has_cpu)
        adjust_eagerness(clock, reading);
}

uint64_t thread_clock_arrival_ns(const struct thread_clock *clock, struct moment now,
                                 uint64_t counter)
{
    uint64_t delay_ns = clock_counts_to_ns(now.counter - counter);
    uint64_t counted_ns;

    if (counter == 0 || now.counter - counter > UINT32_MAX)
        return now.ns;
    if (!clock_is_sandboxed)
        return now.ns - (delay_ns <= ARRIVAL_NS_MAX ? delay_ns : 0);
    /* The wall clock was read at some unknown moment of the delay, so the time is taken from the
     * counter instead, within the bounds of the delay. */
    counted_ns = clock->armed.ns + clock_counts_to_ns(counter - clock->armed.counter);
    return MIN(MAX(counted_ns, now.ns - delay_ns), now.ns);
}

struct reading thread_clock_read_stall(struct thread_clock *clock, uint64_t since_ns,
                                       uint64_t now_ns)
{
    int64_t wait_ns;
    struct reading stall = {0};

    if (now_ns - since_ns < 2 * usual_read_limit_ns(clock) ||
        !read_unknown_wait(clock, now_ns, &wait_ns))
        return stall;
    clock->place = 0;
    stall.wait_ns = account_for_wait(clock, wait_ns, now_ns);
    /* This updates the count of switches. If the runtime blocked, the program's next wait would
     * otherwise look like blocking too. */
    if (stall.wait_ns > 0) {
        struct os_switches switches = take_switches(clock, stall.wait_ns);

        stall.is_runnable = switches.blocked == 0 && clock_has_run_delay;
        if (switches.blocked > 0)
            clock->totals.untraced_switches += switches.blocked + switches.preempted;
    }
    return stall;
}

uint64_t thread_clock_arm(struct thread_clock *clock, struct moment now)
{
    bool wants_ticks = settings.features & DWELL_FEATURE_USER_SYS;
    uint64_t period_ns =
        records_cpu_time() && !clock_is_sandboxed ? READ_PERIOD_NS : LONG_READ_PERIOD_NS;

    clock->armed = now;
    clock->has_yielded = false;
    if (settings.clock == DWELL_CLOCK_EXACT)
        return 0;
    clock->short_gap = clock_ns_to_counts(wants_ticks ? SHORT_GAP_WITH_TICKS_NS : SHORT_GAP_NS);
    clock->tolerated_gap =
        clock->eager_reads > 0 ? 0 : MIN(clock_ns_to_counts(LONG_GAP_NS), DWELL_SLOT_TIME_MASK / 2);
    clock->read_deadline = now.counter + clock_ns_to_counts(period_ns);
    clock->leaving_gap = MIN(clock_ns_to_counts(clock->read_cost_ns * 2), DWELL_SLOT_TIME_MASK);
    return clock->short_gap;
}

void thread_clock_defer(struct thread_clock *clock, uint64_t counts)
{
    clock->read_deadline += counts;
}

bool thread_clock_peek(const struct thread_clock *clock, uint64_t now_ns, uint64_t *wait_ns)
{
    int64_t unknown_ns = 0;

    if (!read_unknown_wait(clock, now_ns, &unknown_ns) && !os_thread_exists(clock->tid))
        return false;
    *wait_ns = (uint64_t)MAX(unknown_ns, 0);
    return true;
}

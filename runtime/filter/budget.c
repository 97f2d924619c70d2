/* Each account is one word: the time at which all that was charged to it will have been earned. Any
 * recent value will do, so nothing here is ordered. */
#include "filter/budget.h"

#include "clock/clock.h"
#include "process/settings.h"

#define SAVED_NS_MAX NS_PER_S
/* A process begins with this much saved, so that a short one has every call timed. */
#define SAVED_NS_AT_START (300 * NS_PER_MS)
/* More than the drain's tick, since counted calls are charged once in each. */
#define DEBT_NS_MAX (250 * NS_PER_MS)

enum { WHOLE_HUNDREDTHS = 10000, ONE_CORE = 16, OWN_TIME_DIVISOR = 4 };
/* Judging all of a thread's functions costs as much as timing a call of each, with cold caches. */
enum { THREADS_IN_TURN = 4, TURNS_MAX = 10 };

static INHERITED _Atomic uint64_t timed_account, all_account;
static PER_PROCESS struct {
    _Atomic uint32_t busy; /* In units of which ONE_CORE make a core. */
    _Atomic uint32_t threads;
    uint64_t measured_ns, cpu_ns;
} cores;

/* The part of the cost that falls on the program's thread makes time pass too, but earns nothing.
 */
uint64_t budget_time_to_earn(uint64_t cost)
{
    return cost * WHOLE_HUNDREDTHS / MAX(settings.budget_hundredths, 1) + cost / OWN_TIME_DIVISOR;
}

static uint32_t busy_cores(void)
{
    return MAX(atomic_load_explicit(&cores.busy, memory_order_relaxed), ONE_CORE);
}

/* Returns whether the account is in debt. */
static bool charge(_Atomic uint64_t *account, uint64_t now, uint64_t cost)
{
    uint64_t time = budget_time_to_earn(cost) * ONE_CORE / busy_cores();
    uint64_t earned = atomic_load_explicit(account, memory_order_relaxed), next;

    do {
        uint64_t saved = clock_ns_to_counts(earned ? SAVED_NS_MAX : SAVED_NS_AT_START);

        next = MIN(MAX(earned, now - MIN(saved, now - 1)) + time,
                   now + clock_ns_to_counts(DEBT_NS_MAX));
    } while (!atomic_compare_exchange_weak_explicit(account, &earned, next, memory_order_relaxed,
                                                    memory_order_relaxed));
    return next > now;
}

enum budget_state budget_charge(uint64_t now, uint64_t timed_cost, uint64_t counted_cost)
{
    bool is_short = charge(&all_account, now, timed_cost + counted_cost);

    if (charge(&timed_account, now, timed_cost) || settings.budget_hundredths == 0)
        return BUDGET_OVERSPENT;
    return is_short ? BUDGET_SHORT : BUDGET_AMPLE;
}

uint32_t budget_threads_per_core(void)
{
    return MAX(atomic_load_explicit(&cores.threads, memory_order_relaxed) * ONE_CORE / busy_cores(),
               1);
}

uint32_t budget_turns(void)
{
    return MAX(MIN(budget_threads_per_core() / THREADS_IN_TURN, TURNS_MAX), 1);
}

void budget_measure_load(uint64_t now_ns, uint32_t counting_threads)
{
    uint64_t cpu_ns = os_clock_ns(CLOCK_PROCESS_CPUTIME_ID);

    if (cores.measured_ns && now_ns > cores.measured_ns)
        atomic_store_explicit(
            &cores.busy,
            (uint32_t)((cpu_ns - cores.cpu_ns) * ONE_CORE / (now_ns - cores.measured_ns)),
            memory_order_relaxed);
    atomic_store_explicit(&cores.threads, counting_threads, memory_order_relaxed);
    cores.measured_ns = now_ns;
    cores.cpu_ns = cpu_ns;
}

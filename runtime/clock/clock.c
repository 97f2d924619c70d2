#include "clock/clock.h"

#include "process/settings.h"

enum { PAIRING_TRIES = 3, RATE_PAIRING_TRIES = 8 };

INHERITED bool clock_has_cycle_counter, clock_is_sandboxed, clock_has_run_delay;
INHERITED uint32_t clock_kernel_tick_ns;
INHERITED _Atomic uint64_t clock_scale_word = (UINT64_C(1) << DWELL_SCALE_BITS) / DWELL_TICK_NS;

/* The scale is measured from `base`. It is settled once it has been measured over a second. */
static INHERITED struct moment base;
static INHERITED bool scale_is_settled;

/* Reads the wall clock between two reads of the counter. If the thread was interrupted in between,
 * tries again, and returns the tightest of up to `tries` attempts. */
static struct moment pair_clocks(int tries)
{
    enum { UNDISTURBED_COUNTS = 4000 };
    struct moment best = {0};
    uint64_t best_counts = UINT64_MAX;

    if (!clock_has_cycle_counter) {
        best.counter = best.ns = os_now_ns();
        return best;
    }
    for (; tries > 0 && best_counts >= UNDISTURBED_COUNTS; tries--) {
        uint64_t before = arch_counter();
        struct moment now = {.ns = os_now_ns()};

        now.counter = arch_counter();
        if (now.counter - before <= best_counts) {
            best = now;
            best_counts = now.counter - before;
        }
    }
    return best;
}

struct moment clock_now(void)
{
    return pair_clocks(clock_is_sandboxed ? 1 : PAIRING_TRIES);
}

void clock_start(void)
{
    enum os_clock_source source = os_clock_source();

    clock_is_sandboxed = os_cpu_clock_is_coarse();
    /* A sandbox names no clock source, but makes its own clock from the counter. */
    clock_has_cycle_counter = settings.clock != DWELL_CLOCK_EXACT &&
                              (source == OS_CLOCK_SOURCE_COUNTER ||
                               (source == OS_CLOCK_SOURCE_UNKNOWN && clock_is_sandboxed));
    clock_kernel_tick_ns = clock_is_sandboxed ? DWELL_CPU_STEP_NS : os_tick_ns();
    clock_has_run_delay = settings.clock < DWELL_CLOCK_WALL && !clock_is_sandboxed &&
                          os_read_run_delay(os_tid(), &(struct os_run_delay){0});
    /* The first reading is slow, since it faults the code in, so it is thrown away. */
    clock_now();
    base = pair_clocks(RATE_PAIRING_TRIES);
}

uint32_t clock_features(void)
{
    return (clock_has_cycle_counter ? DWELL_FEATURE_CYCLE_COUNTER : 0) |
           (clock_is_sandboxed ? DWELL_FEATURE_COARSE_CPU : 0) |
           (clock_has_run_delay ? DWELL_FEATURE_RUN_DELAY : 0);
}

void clock_refine(void)
{
    struct moment now;
    double measured, known = (double)clock_scale();

    if (!clock_has_cycle_counter || (scale_is_settled && os_now_ns() - base.ns < NS_PER_S))
        return;
    now = pair_clocks(RATE_PAIRING_TRIES);
    measured = (double)(now.ns - base.ns) / (double)(int64_t)(now.counter - base.counter) *
               (double)(1 << DWELL_SCALE_BITS) / DWELL_TICK_NS;
    /* The two clocks diverge when the machine is suspended, so a settled scale ignores a large
     * change. */
    if (measured > 0 && (!scale_is_settled || (measured > known * 0.99 && measured < known * 1.01)))
        atomic_store_explicit(&clock_scale_word, (uint64_t)(measured + 0.5), memory_order_relaxed);
    if (now.ns - base.ns >= NS_PER_S) {
        base = now;
        scale_is_settled = true;
    }
}

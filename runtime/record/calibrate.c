#include "record/calibrate.h"

#include "libcalls/libcalls.h"
#include "process/settings.h"
#include "record/hooks.h"
#include "record/verdicts.h"

#include <string.h>

enum {
    /* With call sites, a call takes three slots. */
    SAMPLE_CALLS = RING_SCRATCH_SLOTS / 3,
    FIRST_SAMPLES = 6,
    SMOOTHING = 8,
    /* The hooks also cost the caller registers and inlining, which no measurement here can see. */
    UNSEEN_DIVISOR = 8,
};

enum kind { TIMED, UNTIMED, LIBCALL, FENCED, KINDS };

/* What new threads start from. Any recent values will do. */
static _Atomic uint32_t latest_ps[KINDS];

/* Called through pointers, as a program calls them through its PLT. */
static void (*const volatile enter_hook)(void *, void *) = __cyg_profile_func_enter;
static void (*const volatile exit_hook)(void *, void *) = __cyg_profile_func_exit;

static __attribute__((noinline)) void empty_function(void)
{
    enter_hook((void *)empty_function, __builtin_return_address(0));
    exit_hook((void *)empty_function, __builtin_return_address(0));
    atomic_signal_fence(memory_order_seq_cst);
}

/* The picoseconds that one event of a call takes. */
static uint32_t sample_ps(struct ring *ring, void (*call)(void), bool is_fenced)
{
    struct writer scratch = {.cursor = (uint64_t)RING_SCRATCH_SLOTS << CURSOR_ROOM_SHIFT |
                                       (uintptr_t)ring->scratch,
                             .slow_gap = UINT64_MAX,
                             .probe_events = is_fenced ? RING_SCRATCH_SLOTS : 0,
                             .untimed_verdict = VERDICT_UNTIMED,
                             .outermost_stack = UINTPTR_MAX,
                             .is_scratch = true};
    uint64_t before, start, counts;

    own_writer = &scratch;
    before = clock_counter();
    start = clock_counter();
    for (int i = 0; i < SAMPLE_CALLS; i++)
        call();
    counts = clock_counter() - start;
    own_writer = ring->writer;
    counts -= MIN(start - before, counts / 2);
    return (uint32_t)clock_counts_to_ns(MIN(counts, DWELL_SLOT_TIME_MASK) * 1000 / SAMPLE_CALLS /
                                        2);
}

/* Returns how far the sample lay from the mean. */
static uint32_t smooth(uint32_t *mean_ps, uint32_t sample)
{
    /* A sample far above the rest was interrupted, and one far below shows that they were. */
    int64_t difference = (int64_t)MIN(sample, *mean_ps + *mean_ps / 2) - *mean_ps;

    *mean_ps = sample < *mean_ps / 2 ? sample : (uint32_t)(*mean_ps + difference / SMOOTHING);
    return (uint32_t)(difference < 0 ? -difference : difference);
}

static uint32_t update(struct ring *ring, uint32_t *mean_ps, enum kind kind)
{
    void (*call)(void) = kind == LIBCALL ? libcalls_call_empty_function : empty_function;
    _Atomic uint32_t *shared_ps = &latest_ps[kind];
    bool is_fenced = kind == FENCED;
    uint32_t deviation_ps = 0;

    if (*mean_ps == 0)
        *mean_ps = atomic_load_explicit(shared_ps, memory_order_relaxed);
    if (*mean_ps == 0) {
        *mean_ps = UINT32_MAX;
        for (int i = 0; i < FIRST_SAMPLES; i++) {
            uint32_t sample = sample_ps(ring, call, is_fenced);

            *mean_ps = MAX(MIN(*mean_ps, sample), 1);
        }
    } else {
        /* The first round trains the branch predictor. */
        sample_ps(ring, call, is_fenced);
        deviation_ps = smooth(mean_ps, MAX(sample_ps(ring, call, is_fenced), 1));
    }
    atomic_store_explicit(shared_ps, *mean_ps, memory_order_relaxed);
    return deviation_ps;
}

void calibrate(struct ring *ring)
{
    struct dwell_cost *cost = &ring->cost;
    uint32_t deviation_ps;

    /* While paused, the hooks would do less than they will. */
    if (!hooks_are_recording() || (settings.clock == DWELL_CLOCK_EXACT && cost->timed_ps)) {
        cost->timed_ps = MAX(cost->timed_ps, MAX(atomic_load(&latest_ps[TIMED]), 1));
        return;
    }
    if (cost->timed_ps == 1)
        cost->timed_ps = 0;
    if (verdicts) {
        verdict_set((uintptr_t)empty_function, VERDICT_UNTIMED);
        update(ring, &cost->untimed_ps, UNTIMED);
        verdict_set((uintptr_t)empty_function, VERDICT_TIMED);
    }
    deviation_ps = update(ring, &cost->timed_ps, TIMED);
    if (settings.features & DWELL_FEATURE_LIBCALLS) {
        update(ring, &ring->libcall_total_ps, LIBCALL);
        cost->libcall_ps = ring->libcall_total_ps - MIN(cost->timed_ps, ring->libcall_total_ps);
    }
    /* Throttling has estimates of its own, and clock_gettime() is fenced already. */
    if (ring->chunk && chunk_has_probe(ring->chunk->header.number) && clock_has_cycle_counter &&
        settings.clock != DWELL_CLOCK_NONE && !(settings.features & DWELL_FEATURE_THROTTLE) &&
        hooks_recording_mode() != HOOKS_GENERAL) {
        uint32_t fenced_ps = ring->fenced_ps;

        update(ring, &fenced_ps, FENCED);
        atomic_store_explicit(&ring->fenced_ps, fenced_ps, memory_order_relaxed);
    }
    ring->spread_ps += ((int32_t)deviation_ps - ring->spread_ps) / SMOOTHING;
    cost->error_ps = (uint32_t)ring->spread_ps + cost->timed_ps / UNSEEN_DIVISOR;
}

void calibrate_note_arrival(struct ring *ring, uint64_t delay_ns)
{
    struct dwell_cost *cost = &ring->cost;

    if (settings.clock != DWELL_CLOCK_EXACT || delay_ns == 0 || !ring->chunk)
        return;
    smooth(&cost->timed_ps, (uint32_t)MIN(delay_ns, NS_PER_MS) * 1000);
    cost->error_ps = cost->timed_ps / 4;
    ring->chunk->header.cost = *cost;
}

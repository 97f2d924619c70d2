/* Times batches of empty calls into a scratch writer, and maintains a moving average of each
 * kind. */
#include "record/calibrate.h"

#include "filter/cache.h"
#include "filter/recording_mode.h"
#include "modules/modules.h"
#include "process/mode.h"
#include "process/settings.h"

#include <string.h>

enum {
    /* With call sites, a call takes three slots. */
    SAMPLE_CALLS = SCRATCH_SLOTS / 3,
    FIRST_SAMPLES = 6,
    SMOOTHING = 8,
    /* The hooks also cost their caller registers and inlining, which cannot be measured here. The
     * stated error allows this fraction of a hook's cost for that. */
    UNSEEN_DIVISOR = 8,
};

enum kind { TIMED, UNTIMED, LIBCALL, FENCED, KINDS };

/* The latest means, from which new threads and forked children start. Any recent values will do. */
static INHERITED _Atomic uint32_t latest_ps[KINDS];

static INHERITED void (*call_with_hooks)(void), (*call_into_library)(void);

void calibrate_set_calls(void (*with_hooks)(void), void (*into_library)(void))
{
    call_with_hooks = with_hooks;
    call_into_library = into_library;
}

/* Times a batch of calls, and returns the picoseconds for each event. */
static uint32_t sample_ps(struct thread *thread, void (*call)(void), bool is_fenced)
{
    struct writer scratch = {.cursor = (uint64_t)SCRATCH_SLOTS << CURSOR_ROOM_SHIFT |
                                       (uintptr_t)thread->calibration.scratch,
                             .slow_gap = UINT64_MAX,
                             .probe_events = is_fenced ? SCRATCH_SLOTS : 0,
                             .untimed_action = ACTION_COUNT,
                             .outermost_stack = UINTPTR_MAX,
                             .is_scratch = true};
    uint64_t before, start, counts;

    own_writer = &scratch;
    before = clock_counter();
    start = clock_counter();
    for (int i = 0; i < SAMPLE_CALLS; i++)
        call();
    counts = clock_counter() - start;
    own_writer = thread->writer;
    counts -= MIN(start - before, counts / 2);
    return (uint32_t)clock_counts_to_ns(MIN(counts, DWELL_SLOT_TIME_MASK) * 1000 / SAMPLE_CALLS /
                                        2);
}

/* Moves the mean towards the sample, and returns how far apart they were. */
static uint32_t smooth(uint32_t *mean_ps, uint32_t sample)
{
    /* A sample far above the mean was interrupted, so it is capped. A sample far below shows that
     * the earlier ones were, so it replaces the mean. */
    int64_t difference = (int64_t)MIN(sample, *mean_ps + *mean_ps / 2) - *mean_ps;

    *mean_ps = sample < *mean_ps / 2 ? sample : (uint32_t)(*mean_ps + difference / SMOOTHING);
    return (uint32_t)(difference < 0 ? -difference : difference);
}

/* Measures one kind of call again, and returns how far the sample lay from the mean. */
static uint32_t update(struct thread *thread, uint32_t *mean_ps, enum kind kind)
{
    void (*call)(void) = kind == LIBCALL ? call_into_library : call_with_hooks;
    _Atomic uint32_t *shared_ps = &latest_ps[kind];
    bool is_fenced = kind == FENCED;
    uint32_t deviation_ps = 0;

    if (*mean_ps == 0)
        *mean_ps = atomic_load_explicit(shared_ps, memory_order_relaxed);
    if (*mean_ps == 0) {
        *mean_ps = UINT32_MAX;
        for (int i = 0; i < FIRST_SAMPLES; i++) {
            uint32_t sample = sample_ps(thread, call, is_fenced);

            *mean_ps = MAX(MIN(*mean_ps, sample), 1);
        }
    } else {
        /* The first round trains the branch predictor. */
        sample_ps(thread, call, is_fenced);
        deviation_ps = smooth(mean_ps, MAX(sample_ps(thread, call, is_fenced), 1));
    }
    atomic_store_explicit(shared_ps, *mean_ps, memory_order_relaxed);
    return deviation_ps;
}

void calibrate(struct thread *thread)
{
    struct dwell_cost *cost = &thread->calibration.cost;
    uint32_t deviation_ps;

    /* During a pause the hooks do less, so they cannot be measured. A cost of 1 stands for unknown
     * until they can. */
    if (!mode_is_recording() || (settings.clock == DWELL_CLOCK_EXACT && cost->timed_ps)) {
        cost->timed_ps = MAX(cost->timed_ps, MAX(atomic_load(&latest_ps[TIMED]), 1));
        return;
    }
    if (cost->timed_ps == 1)
        cost->timed_ps = 0;
    if (filter_cache) {
        filter_cache_set((uintptr_t)call_with_hooks, ACTION_COUNT);
        update(thread, &cost->untimed_ps, UNTIMED);
        filter_cache_set((uintptr_t)call_with_hooks, ACTION_TIME);
    }
    deviation_ps = update(thread, &cost->timed_ps, TIMED);
    if (settings.features & DWELL_FEATURE_LIBCALLS || modules_any_patched()) {
        update(thread, &thread->calibration.libcall_total_ps, LIBCALL);
        cost->trampoline_ps = thread->calibration.libcall_total_ps -
                              MIN(cost->timed_ps, thread->calibration.libcall_total_ps);
    }
    /* Probes are needless under --throttle, which has estimates of its own, and with
     * clock_gettime(), which is fenced already. */
    if (thread->ring.chunk && chunk_has_probe(thread->ring.chunk->header.number) &&
        clock_has_cycle_counter && settings.clock != DWELL_CLOCK_NONE &&
        !(settings.features & DWELL_FEATURE_THROTTLE) && recording_mode() != HOOKS_GENERAL) {
        uint32_t fenced_ps = thread->calibration.fenced_ps;

        update(thread, &fenced_ps, FENCED);
        atomic_store_explicit(&thread->calibration.fenced_ps, fenced_ps, memory_order_relaxed);
    }
    thread->calibration.spread_ps +=
        ((int32_t)deviation_ps - thread->calibration.spread_ps) / SMOOTHING;
    cost->error_ps = (uint32_t)thread->calibration.spread_ps + cost->timed_ps / UNSEEN_DIVISOR;
}

void calibrate_note_arrival(struct thread *thread, uint64_t delay_ns)
{
    struct dwell_cost *cost = &thread->calibration.cost;

    if (settings.clock != DWELL_CLOCK_EXACT || delay_ns == 0 || !thread->ring.chunk)
        return;
    smooth(&cost->timed_ps, (uint32_t)MIN(delay_ns, NS_PER_MS) * 1000);
    cost->error_ps = cost->timed_ps / 4;
    thread->ring.chunk->header.cost = *cost;
}

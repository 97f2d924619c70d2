#include "record/pause.h"

#include "drain/drain.h"
#include "drain/store.h"
#include "process/environment.h"
#include "process/session.h"
#include "process/settings.h"
#include "record/hooks.h"
#include "record/silent.h"

_Atomic bool pause_flag;
/* Ordered like the flag. */
static _Atomic uint64_t resumed_ns;

uint64_t pause_last_end_ns(void)
{
    return atomic_load_explicit(&resumed_ns, memory_order_relaxed);
}

static void set_stopwatches(uint64_t now_ns, bool are_running)
{
    stopwatch_set_running(&recorded_wall, now_ns, are_running);
    for (struct ring *ring = rings_first(); ring; ring = ring->next) {
        uint64_t cpu_ns;

        if (atomic_load(&ring->state) != RING_FREE && settings.clock < DWELL_CLOCK_WALL &&
            os_cpu_ns(ring->clock.tid, OS_CPU_PRECISE, &cpu_ns))
            stopwatch_set_running(&ring->clock.recorded_cpu, cpu_ns, are_running);
    }
}

void pause_switch(bool is_paused)
{
    struct dwell_outcome *outcome = &store_header()->outcome;
    struct dwell_span pause = {.start_ns = outcome->paused_since_ns};

    if (is_paused == pause_is_on())
        return;
    if (!is_paused)
        silent_prepare_resume();
    pause.end_ns = os_now_ns();
    atomic_store_explicit(&pause_flag, is_paused, memory_order_relaxed);
    if (is_paused)
        hooks_set_mode(HOOKS_PAUSED);
    else
        atomic_store_explicit(&resumed_ns, pause.end_ns, memory_order_relaxed);
    environment_note_pause(is_paused);
    set_stopwatches(pause.end_ns, !is_paused);
    outcome->paused_since_ns = is_paused ? pause.end_ns : 0;
    rings_alert();
    if (!is_paused) {
        hooks_set_mode(hooks_recording_mode());
        silent_resume();
        store_append(DWELL_RECORD_PAUSE, &pause, sizeof pause, NULL);
    }
}

static void switch_on_drain(void *is_paused)
{
    pause_switch(*(bool *)is_paused);
}

void pause_request(bool is_paused)
{
    uint64_t signals;

    if (is_paused == pause_is_on())
        return;
    signals = os_block_signals();
    if (session_await_running())
        session_call_drain(switch_on_drain, &is_paused);
    os_restore_signals(signals);
}

/* Switches the hooks' mode and the clocks for a pause, and notes the pause in the trace. */
#include "drain/pause.h"

#include "drain/blocked_threads.h"
#include "filter/recording_mode.h"
#include "process/environment.h"
#include "process/mode.h"
#include "process/settings.h"
#include "store/header.h"
#include "store/loss.h"
#include "store/store.h"
#include "thread/counters.h"
#include "thread/threads.h"

static void set_stopwatches(uint64_t now_ns, bool are_running)
{
    stopwatch_set_running(&recorded_wall, now_ns, are_running);
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        uint64_t cpu_ns;

        if (atomic_load(&thread->state) != THREAD_FREE && settings.clock < DWELL_CLOCK_WALL &&
            os_cpu_ns(thread->clock.tid, OS_CPU_PRECISE, &cpu_ns))
            stopwatch_set_running(&thread->clock.recorded_cpu, cpu_ns, are_running);
    }
}

void pause_switch(bool is_paused)
{
    struct dwell_outcome *outcome = &header_copy()->outcome;
    struct dwell_span pause = {.start_ns = outcome->paused_since_ns};

    if (is_paused == pause_is_on())
        return;
    if (!is_paused)
        blocked_threads_prepare_resume();
    pause.end_ns = os_now_ns();
    pause_set(is_paused, pause.end_ns);
    environment_note_pause(is_paused);
    set_stopwatches(pause.end_ns, !is_paused);
    outcome->paused_since_ns = is_paused ? pause.end_ns : 0;
    threads_alert();
    if (!is_paused)
        mode_set(recording_mode());
    counters_revoke();
    if (!is_paused) {
        blocked_threads_resume();
        loss_stop_on_error(store_append(DWELL_RECORD_PAUSE, &pause, sizeof pause, NULL));
    }
}

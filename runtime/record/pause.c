#include "record/pause.h"

#include "drain/drain.h"
#include "drain/store.h"
#include "modules/exclude.h"
#include "process/environment.h"
#include "process/session.h"
#include "process/settings.h"
#include "record/hooks.h"

#include <string.h>

enum { FIRST_FRAMES = 256 };

/* The hooks' mode and rings_alert() order what depends on these. */
static _Atomic bool is_on;
static _Atomic uint64_t resumed_ns;

bool pause_is_on(void)
{
    return atomic_load_explicit(&is_on, memory_order_relaxed);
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
    struct dwell_span pause = {outcome->paused_since_ns, os_now_ns()};

    if (is_paused == pause_is_on())
        return;
    atomic_store_explicit(&is_on, is_paused, memory_order_relaxed);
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

/* The old memory stays, for a hook that a signal has interrupted. */
static bool grow_stack(void)
{
    uint64_t signals = os_block_signals();
    struct ring *ring = session_await_running() ? visit_adopt_ring() : NULL;
    struct writer *writer = own_writer;
    size_t depth = (size_t)(writer->paused_top - writer->paused_base);
    size_t capacity = MAX(depth * 4, FIRST_FRAMES);
    bool has_room = writer->paused_top != writer->paused_end;
    struct dwell_slot *grown = ring && !has_room ? os_map(capacity * sizeof *grown) : NULL;

    if (grown) {
        memcpy(grown, writer->paused_base, depth * sizeof *grown);
        writer->paused_base = grown;
        writer->paused_top = grown + depth;
        writer->paused_end = grown + capacity;
    }
    os_restore_signals(signals);
    return has_room || grown;
}

static bool is_excluded(uint64_t what)
{
    return settings.features & DWELL_FEATURE_FILTER &&
           dwell_slot_address(what) >= DWELL_REGION_LIMIT &&
           exclude_covers(dwell_slot_address(what));
}

/* Whether the exit is from a call that was entered during the pause. */
static bool unwind_to_exit(struct writer *writer, uint64_t address)
{
    struct dwell_slot *frame = writer->paused_top;

    if (address == 0 && frame != writer->paused_base) {
        writer->paused_top -= dwell_slot_address(frame[-1].what) < DWELL_REGION_LIMIT;
        return true;
    }
    while (frame != writer->paused_base && dwell_slot_address(frame[-1].what) != address)
        frame--;
    if (frame == writer->paused_base)
        return false;
    writer->paused_top = frame - 1;
    return true;
}

void pause_track_slowly(uint64_t what, uintptr_t stack)
{
    struct writer *writer = own_writer;

    if (writer->is_scratch)
        return;
    if (what & DWELL_SLOT_ENTER) {
        if (grow_stack())
            *own_writer->paused_top++ = (struct dwell_slot){what, stack};
    } else if (!unwind_to_exit(writer, dwell_slot_address(what)) && !is_excluded(what)) {
        if (writer != &idle_writer)
            writer->paused_top = writer->paused_base;
        writer_append((struct event){what, stack, 0, 0}, clock_counter(), true);
    }
}

bool pause_absorbs_note(enum dwell_note note, uintptr_t stack)
{
    struct writer *writer = own_writer;
    struct dwell_slot *kept = writer->paused_top;

    if (note != DWELL_NOTE_JUMP && note != DWELL_NOTE_CATCH && note != DWELL_NOTE_LEAVE)
        return false;
    for (struct dwell_slot *frame = kept; frame != writer->paused_base; frame--) {
        if (frame[-1].when < stack)
            kept = frame - 1;
        else if (frame[-1].when != DWELL_REGION_STACK)
            break;
    }
    if (writer != &idle_writer)
        writer->paused_top = kept;
    return kept != writer->paused_base || own_ring->cost.timed_ps == 0;
}

void pause_drop_excluded_calls(void)
{
    struct writer *writer = own_writer;
    struct dwell_slot *kept = writer->paused_base;

    if (writer->paused_top == writer->paused_base)
        return;
    for (const struct dwell_slot *frame = kept; frame != writer->paused_top; frame++) {
        if (!is_excluded(frame->what))
            *kept++ = *frame;
    }
    writer->paused_top = kept;
}

void pause_reopen_calls(struct visit *visit, struct reading *reading)
{
    struct writer *writer = visit->ring->writer;
    uint64_t since_ns = atomic_load_explicit(&resumed_ns, memory_order_relaxed);

    if (writer->paused_top == writer->paused_base)
        return;
    /* The thread may have had events while the pause was ending. */
    visit_put(visit, DWELL_NOTE_TIME, 1,
              pause_is_on() ? reading->until_ns : MIN(since_ns, reading->until_ns));
    visit_put(visit, DWELL_NOTE_PAUSED, 0, reading->paused_ns);
    reading->paused_ns = 0;
    for (const struct dwell_slot *frame = writer->paused_base; frame != writer->paused_top; frame++)
        visit_put(visit, DWELL_NOTE_REOPEN, frame->when, frame->what);
    writer->paused_top = writer->paused_base;
}

#include "thread/paused_stack.h"

#include "filter/exclude.h"
#include "process/mode.h"
#include "process/settings.h"

enum {
    /* Set in a frame that is not to be recorded. */
    FRAME_EXCLUDED = DWELL_SLOT_UNTIMED,
    /* The notes of the time before the frames. */
    TIME_SLOTS = 2,
};

bool paused_stack_is_pending(const struct thread *thread)
{
    struct paused_view view = paused_stack_view(&thread->writer->paused);

    return view.depth > view.reopened;
}

bool paused_stack_thread_has_begun(const struct thread *thread)
{
    return thread->calibration.cost.timed_ps != 0 ||
           paused_stack_view(&thread->writer->paused).reopened > 0;
}

void paused_stack_mark_excluded(struct paused_view view, bool (*is_excluded)(uintptr_t address))
{
    for (uint32_t i = view.reopened; i < view.depth; i++) {
        if (is_excluded(dwell_slot_address(view.frames[i].what)))
            __atomic_fetch_or(&view.frames[i].what, FRAME_EXCLUDED, __ATOMIC_RELAXED);
    }
}

static void reopen(struct thread *thread, struct reading *reading, struct paused_view view)
{
    if (view.depth <= view.reopened || !thread_make_room(thread, TIME_SLOTS))
        return;
    /* Never later than `until_ns`: the thread may have had events while the pause was ending. */
    ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_TIME, 1),
             pause_is_on() ? reading->until_ns : MIN(pause_last_end_ns(), reading->until_ns));
    ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_PAUSED, 0), reading->paused_ns);
    reading->paused_ns = 0;
    for (uint32_t i = view.reopened; i < view.depth && thread_make_room(thread, 1); i++) {
        if (!(view.frames[i].what & FRAME_EXCLUDED))
            ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_REOPEN, view.frames[i].when),
                     view.frames[i].what);
    }
}

/* A hook that began in the pause may have left these just as the drain reopened them. */
static void close_left_frames(struct thread *thread, struct paused_view view)
{
    for (uint32_t i = view.reopened; i > view.depth && thread_make_room(thread, 1); i--) {
        struct dwell_slot frame = view.frames[i - 1];
        uint64_t what =
            slot_is_region(frame.what) ? 0 : frame.what & ~(uint64_t)DWELL_SLOT_KIND_MASK;

        if (!(frame.what & FRAME_EXCLUDED))
            ring_put(&thread->ring, what | DWELL_SLOT_EXIT | DWELL_SLOT_UNTIMED,
                     dwell_slot_when(frame.when, 0));
    }
}

void paused_stack_reopen(struct thread *thread, struct reading *reading)
{
    struct paused_calls *calls = &thread->writer->paused;
    struct paused_view view = paused_stack_view(calls);

    close_left_frames(thread, view);
    reopen(thread, reading, view);
    atomic_store_explicit(&calls->reopened, 0, memory_order_relaxed);
    /* Count a change even if the stack was empty. The slow path resets `slow_gap`, so a hook that
     * was interrupted after clearing it must start again. */
    paused_stack_set_depth(calls, view, 0);
}

static bool is_excluded_on_drain(uintptr_t address)
{
    if (!(settings.features & DWELL_FEATURE_FILTER) || address < DWELL_REGION_LIMIT)
        return false;
    exclude_prepare_address((void *)address);
    return exclude_covers(address);
}

void paused_stack_reopen_batch(struct thread *thread, struct reading *reading)
{
    struct paused_calls *calls = &thread->writer->paused;
    struct paused_view view = paused_stack_view(calls);

    view.depth = MIN(view.depth, view.reopened + PAUSED_STACK_BATCH_SLOTS - TIME_SLOTS);
    paused_stack_mark_excluded(view, is_excluded_on_drain);
    reopen(thread, reading, view);
    atomic_store_explicit(&calls->reopened, MAX(view.depth, view.reopened), memory_order_relaxed);
}

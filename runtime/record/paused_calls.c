#include "record/paused_calls.h"

#include "record/append.h"
#include "record/event.h"
#include "record/exclusion.h"
#include "record/slow_path.h"
#include "session/attach.h"
#include "session/session.h"

#include <string.h>

enum { FIRST_FRAMES = 256 };

/* The old frames are never unmapped, since a hook that a signal has interrupted may still use them.
 */
static bool make_room(struct paused_calls *calls, uint32_t depth)
{
    uint32_t capacity = MAX(MIN(depth, DWELL_DEPTH_MAX) * 4, FIRST_FRAMES);
    struct dwell_slot *grown;

    if (depth < calls->capacity)
        return true;
    if (capacity <= depth || !(grown = os_map(capacity * sizeof *grown)))
        return false;
    memcpy(grown, calls->frames, depth * sizeof *grown);
    /* Pairs with the acquire in paused_stack_view(). */
    __atomic_store_n(&calls->frames, grown, __ATOMIC_RELEASE);
    calls->capacity = capacity;
    return true;
}

/* Fails if the new frame would overwrite one that the drain has reopened. The slow path must first
 * record the end of that one. */
static bool try_to_enter(struct thread *thread, struct dwell_slot frame)
{
    struct paused_calls *calls = &thread->writer->paused;
    struct paused_view view;

    os_lock(&thread->lock);
    view = paused_stack_view(calls);
    if (view.depth >= view.reopened && make_room(calls, view.depth)) {
        calls->frames[view.depth] = frame;
        atomic_store_explicit(&thread->writer->slow_gap, 0, memory_order_relaxed);
        paused_stack_set_depth(calls, view, view.depth + 1);
    }
    os_unlock(&thread->lock);
    return view.depth >= view.reopened;
}

static void enter(struct dwell_slot frame)
{
    uint64_t signals = os_block_signals();
    struct thread *thread;
    struct slow_path path;

    os_wipe_if_forked();
    thread = session_await_running() ? attach_own_thread() : NULL;
    while (thread && !try_to_enter(thread, frame) && slow_path_enter(&path, 0))
        slow_path_leave(&path, NULL);
    os_restore_signals(signals);
}

/* Pops the frames down to the call that is exiting. Returns whether that is all there is to do: the
 * call began during the pause, so the ring has no entry for it. */
static bool unwind_to_exit(struct paused_calls *calls, uint64_t what)
{
    uint64_t address = dwell_slot_address(what);

    for (;;) {
        struct paused_view view = paused_stack_view(calls);
        uint32_t depth = view.depth;
        bool is_found;

        if (depth <= view.reopened)
            return false;
        while (address && depth > view.reopened &&
               dwell_slot_address(view.frames[depth - 1].what) != address)
            depth--;
        is_found = depth > view.reopened;
        if (!is_found && exclusion_applies(dwell_slot_address(what)))
            return true;
        depth -= is_found && (address || slot_is_region(view.frames[depth - 1].what));
        if (paused_stack_set_depth(calls, view, depth))
            return is_found;
    }
}

void paused_calls_track_slowly(uint64_t what, uintptr_t stack)
{
    if (own_writer->is_scratch)
        return;
    if (what & DWELL_SLOT_ENTER)
        enter((struct dwell_slot){what, stack});
    else if (!unwind_to_exit(&own_writer->paused, what) &&
             !exclusion_applies(dwell_slot_address(what)))
        append_event((struct event){what, stack, 0, 0}, clock_counter(), true);
}

/* How many frames outlive a jump to `stack`, counting every reopened frame as one that does. */
static uint32_t depth_after_jump(struct paused_view view, uintptr_t stack)
{
    uint32_t kept = view.depth;

    for (uint32_t depth = view.depth; depth > view.reopened; depth--) {
        if (view.frames[depth - 1].when < stack)
            kept = depth - 1;
        else if (view.frames[depth - 1].when != DWELL_REGION_STACK)
            break;
    }
    return kept;
}

bool paused_calls_absorb_note(enum dwell_note note, uintptr_t stack)
{
    struct paused_calls *calls = &own_writer->paused;
    struct paused_view view;
    uint32_t kept;

    if (note != DWELL_NOTE_JUMP && note != DWELL_NOTE_CATCH && note != DWELL_NOTE_LEAVE)
        return false;
    do {
        view = paused_stack_view(calls);
        kept = depth_after_jump(view, stack);
    } while (kept != view.depth && !paused_stack_set_depth(calls, view, kept));
    return kept > view.reopened || !paused_stack_thread_has_begun(own_thread);
}

/* The notes for a switch of stacks, as between fibers. */
#include "record/switches.h"

#include "clock/clock.h"
#include "process/mode.h"
#include "record/append.h"
#include "record/event.h"
#include "record/hooks.h"
#include "thread/thread.h"

/* These are not inlined, because a compiler may reuse the address of a thread-local variable across
 * the switch, after which this may be another thread. */
__attribute__((noinline)) const void *switches_note_suspend(uintptr_t stack)
{
    hooks_note(DWELL_NOTE_SUSPEND, stack);
    return own_thread;
}

__attribute__((noinline)) void switches_note_resume(uintptr_t stack, const void *thread)
{
    /* A fiber from another thread brings its open calls along. hooks_note() would drop the note if
     * this thread has made no calls yet. */
    if (thread && thread != own_thread && mode_is_recording())
        append_event(
            (struct event){dwell_note_what(DWELL_NOTE_RESUME, 1), stack & ~(uintptr_t)15, 0, 0},
            clock_counter(), true);
    else
        hooks_note(DWELL_NOTE_RESUME, stack);
}

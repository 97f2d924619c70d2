/* The two hooks that -finstrument-functions calls, and the same way in for events from elsewhere in
 * the runtime. */
#pragma once

#include "common/format/ring.h"
#include "os/os.h"

/* interpose/start.c defines these two, for the first hook to call. They cannot be passed down as
 * pointers, because that hook may run before the loader has relocated the runtime. */
bool runtime_can_start(void);
/* Does nothing the second time. */
void runtime_start(void);

/* Does what an empty instrumented function does, so that the hooks can be timed. */
void hooks_call_empty_function(void);
/* Under --args, a function with hooks may return to a landing. `find` gives its call site. */
void hooks_set_real_caller(uintptr_t (*find)(uintptr_t caller));
/* Records the calls that were made while the loader was still at work. */
void hooks_replay_early_calls(void);

/* Records what a hook would if it were called from `hook`, with the stack pointer `stack`, in a
 * function at `address` that returns to `caller`. An exit must have the same address and caller as
 * its entry. */
void hooks_enter(uintptr_t address, uintptr_t caller, uintptr_t stack, uintptr_t hook);
/* The same, but it notes `site`, the real return address, even without --call-sites. */
void hooks_enter_from(uintptr_t address, uintptr_t caller, uintptr_t stack, uintptr_t hook,
                      uintptr_t site);
void hooks_exit(uintptr_t address, uintptr_t caller, uintptr_t stack);
/* Begins the region with this number, or ends the innermost region if the number is 0. */
void hooks_region(uint32_t number);
/* Records a timed note, unless the thread has made no calls. */
void hooks_note(enum dwell_note note, uintptr_t stack);
/* Note a switch of stacks. `stack` is the stack pointer of the function that switches. Pass the
 * second what the first returned on the same stack, so that it can tell a change of thread. */
const void *hooks_note_suspend(uintptr_t stack);
void hooks_note_resume(uintptr_t stack, const void *thread);

EXPORT void __cyg_profile_func_enter(void *function, void *caller);
EXPORT void __cyg_profile_func_exit(void *function, void *caller);

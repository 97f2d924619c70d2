/* The compiler's two hooks, and the same way in for events from elsewhere in the runtime. */
#pragma once

#include "common/format/ring.h"
#include "os/os.h"

/* The layer above defines these two, for the first hook to call. A pointer would not do, since that
 * may come before the loader has relocated the runtime. */
bool runtime_can_start(void);
/* Does nothing the second time. */
void runtime_start(void);

/* A call of an empty function with hooks, to time them. */
void hooks_call_empty_function(void);
/* Records the calls that were made while the loader was still at work. */
void hooks_replay_early_calls(void);

/* As a hook called from `hook`, with the stack pointer `stack`, in a function at `address` that
 * returns to `caller`. An exit must have the same address and caller as its entry. */
void hooks_enter(uintptr_t address, uintptr_t caller, uintptr_t stack, uintptr_t hook);
void hooks_exit(uintptr_t address, uintptr_t caller, uintptr_t stack);
/* Region 0 ends the innermost one. */
void hooks_region(uint32_t number);
/* A timed note. It is left out on a thread that has made no calls. */
void hooks_note(enum dwell_note note, uintptr_t stack);

EXPORT void __cyg_profile_func_enter(void *function, void *caller);
EXPORT void __cyg_profile_func_exit(void *function, void *caller);

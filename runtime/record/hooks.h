/* The compiler's two hooks, and the same way in for events from elsewhere in the runtime. */
#pragma once

#include "record/writer.h"

enum hook_mode {
    HOOKS_UNSTARTED,
    HOOKS_PLAIN,    /* Every call is timed by the cycle counter. */
    HOOKS_VERDICTS, /* The same, but for what the verdicts say. */
    HOOKS_SITES,    /* The same, with call sites. */
    HOOKS_GENERAL,  /* Any other mixture of settings. */
    HOOKS_PAUSED,
    HOOKS_STOPPED, /* Events are only counted as lost. */
    HOOKS_OFF,
};

void hooks_set_mode(enum hook_mode mode);
/* The mode that records as the settings say. */
enum hook_mode hooks_recording_mode(void);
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
bool hooks_are_recording(void);
void hooks_count_lost(void);

EXPORT void __cyg_profile_func_enter(void *function, void *caller);
EXPORT void __cyg_profile_func_exit(void *function, void *caller);

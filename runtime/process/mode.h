/* The mode of the hooks, which says what they do with an event, and whether recording is paused.
 *
 * PLAIN, FILTERED, SITES and GENERAL are the recording modes, and recording_mode() picks among
 * them. The transitions are:
 *
 *   UNSTARTED -> recording or OFF   at the start, as the runtime can record or not
 *   recording <-> PAUSED            for a pause or a resume, in drain/pause.c
 *   recording -> GENERAL            by the drain, when a module with coroutines is loaded
 *   any -> STOPPED                  by loss_stop(), on any thread; this is final */
#pragma once

#include "os/os.h"

enum hook_mode {
    HOOKS_UNSTARTED,
    HOOKS_PLAIN,    /* Every call is timed by the cycle counter. */
    HOOKS_FILTERED, /* As PLAIN, but the filter cache decides for each function. */
    HOOKS_SITES,    /* As PLAIN, with call sites. */
    HOOKS_GENERAL,  /* Any other mixture of settings. */
    HOOKS_PAUSED,
    HOOKS_STOPPED, /* Events are only counted as lost. */
    HOOKS_OFF,
};

/* These are hidden, so that they need no relocation and even an ifunc resolver's hooks can test
 * them. Loads are relaxed: where a thread must see a change, threads_alert() follows the change and
 * orders it. */
extern _Atomic uint8_t mode_word __attribute__((visibility("hidden")));
extern _Atomic bool pause_flag __attribute__((visibility("hidden")));

static inline enum hook_mode current_mode(void)
{
    return atomic_load_explicit(&mode_word, memory_order_relaxed);
}

static inline bool mode_is_recording(void)
{
    return current_mode() >= HOOKS_PLAIN && current_mode() <= HOOKS_GENERAL;
}

/* Does nothing once the mode is HOOKS_STOPPED. */
void mode_set(enum hook_mode wanted);

static inline bool pause_is_on(void)
{
    return atomic_load_explicit(&pause_flag, memory_order_relaxed);
}

/* Pausing also sets the mode. After resuming, the caller sets it. */
void pause_set(bool is_on, uint64_t now_ns);
uint64_t pause_last_end_ns(void);

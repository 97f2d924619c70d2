/* What the hooks do with an event, and whether recording is paused. */
#pragma once

#include "os/os.h"

enum hook_mode {
    HOOKS_UNSTARTED,
    HOOKS_PLAIN,    /* Every call is timed by the cycle counter. */
    HOOKS_FILTERED, /* The same, but for what the filter_cache say. */
    HOOKS_SITES,    /* The same, with call sites. */
    HOOKS_GENERAL,  /* Any other mixture of settings. */
    HOOKS_PAUSED,
    HOOKS_STOPPED, /* Events are only counted as lost. */
    HOOKS_OFF,
};

/* Hidden, so that they need no relocation and even an ifunc resolver can test them. A change is
 * followed by threads_alert(), which orders it. */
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

/* HOOKS_STOPPED is final. */
void mode_set(enum hook_mode wanted);

static inline bool pause_is_on(void)
{
    return atomic_load_explicit(&pause_flag, memory_order_relaxed);
}

void pause_set(bool is_on, uint64_t now_ns);
uint64_t pause_last_end_ns(void);

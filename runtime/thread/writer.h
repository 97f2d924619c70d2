/* The part of a thread's state that the hooks use. While the thread lives, only it and its signal
 * handlers write here, except where a field says otherwise. */
#pragma once

#include "common/format/ring.h"
#include "os/os.h"

/* The calls entered during a pause: see paused_stack.h. */
struct paused_calls {
    _Atomic uint64_t state; /* The depth, and in the high half a count of changes. */
    struct dwell_slot *frames;
    uint32_t capacity;
    _Atomic uint32_t reopened; /* Raised by the drain, as it puts frames in the ring. */
};

/* A child process finds this zeroed, so its first event takes the slow path. */
struct writer {
    /* See ring/ring.h. The drain also stores it, while it holds the thread's lock. */
    _Alignas(64) _Atomic uint64_t cursor;
    uint64_t last_counter; /* At the last timed event. */
    /* An event that comes this many counts or more after the last takes the slow path. Any thread
     * may store 0, which sends the next event there. */
    _Atomic uint64_t slow_gap;
    int64_t probe_events;    /* How many events of the current probe are left. */
    uint64_t untimed_action; /* ACTION_COUNT, or ACTION_TIME while --throttle samples all calls. */
    struct paused_calls paused;
    /* Under --unwind: the outermost traced call that is open, and the thread's unwinder. */
    uintptr_t outermost_stack, outermost_address;
    struct unwinder *unwinder;
    struct counters *counters; /* NULL until the thread has called a patched function. */
    bool cannot_count;         /* There was no memory for `counters`. */
    bool is_scratch;           /* Its events are the runtime's own, and are thrown away. */
};

/* Never NULL: a new thread shares `idle_writer`, which has no room. */
extern THREAD_LOCAL struct writer *own_writer;
extern struct writer idle_writer;

/* The part of a thread's state that the hooks use. */
#pragma once

#include "common/format/ring.h"
#include "os/os.h"

/* The calls entered during a pause: see paused_stack.h. */
struct paused_calls {
    _Atomic uint64_t state; /* A count of changes above the depth. */
    struct dwell_slot *frames;
    uint32_t capacity;
    _Atomic uint32_t reopened; /* The drain has put so many of the frames in the ring. */
};

/* The hot part of a thread's state. A child process finds it zeroed, and so takes the slow path. */
struct writer {
    _Alignas(64) _Atomic uint64_t cursor;
    uint64_t last_counter;
    /* A gap between events of this many counts takes the slow path. Any thread may store 0. */
    _Atomic uint64_t slow_gap;
    int64_t probe_events;    /* So many more are fenced. */
    uint64_t untimed_action; /* ACTION_COUNT, except while every call is timed as a sample. */
    struct paused_calls paused;
    uintptr_t outermost_stack, outermost_address; /* Under --unwind. */
    struct unwinder *unwinder;                    /* Likewise. */
    bool is_scratch;                              /* It only serves to time the hooks. */
};

/* Never NULL: a new thread shares `idle_writer`, which has no room. */
extern THREAD_LOCAL struct writer *own_writer;
extern struct writer idle_writer;

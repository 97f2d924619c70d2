/* Joins the events of --locks into waits, and finds what ended each.
 *
 * A wait on a condition has two parts: up to the signal, and from there until the thread has its
 * mutex back. If the mutex kept the thread waiting, the second part is a wait for that mutex. */
#pragma once

#include "analysis/locks/lock_events.h"

enum lock_kind { LOCK_MUTEX, LOCK_RWLOCK, LOCK_CONDITION };
enum wait_ending { WAIT_SUCCEEDED, WAIT_TIMED_OUT, WAIT_UNFINISHED };

/* A release of a lock, or a signal of a condition. */
struct lock_release {
    const struct thread *thread;
    uint64_t object;
    int64_t when_ns;
    uint32_t function; /* That had taken the lock. */
    bool is_broadcast;
};

struct lock_wait {
    const struct thread *thread;
    uint64_t object;
    uint64_t mutex; /* Of a condition. */
    struct span span;
    struct dwell_lock_site site;
    uint32_t epoch, function;
    enum lock_kind kind;
    enum wait_ending ending;
    bool is_selected;
    const struct lock_release *ended_by; /* May be NULL. */
    const struct lock_row *row;          /* Set by locks.h, if the wait is counted there. */
};

/* Each array is in order of process, object and time. Conditions come after the locks. */
struct lock_waits {
    GArray *waits;
    GArray *releases, *signals;
    struct walk_summary summary;
};

void lock_waits_init(struct lock_waits *waits, struct trace *trace, const struct query *query);
void lock_waits_deinit(struct lock_waits *waits);

/* Part of a sorted array of releases. */
struct release_range {
    const struct lock_release *first, *end;
};

struct release_range releases_of(const GArray *releases, const struct process *process,
                                 uint64_t object);
/* The first that comes after `ns`, or the end. */
const struct lock_release *releases_after(struct release_range range, int64_t ns);
/* How many waits, from `first` on, are for the same object. */
guint lock_waits_count_alike(const GArray *waits, guint first);

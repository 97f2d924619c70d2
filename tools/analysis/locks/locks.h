/* Which locks are contended, who waited for them, and who held them meanwhile.
 *
 * Each part of a wait is charged to the function whose release ends that part, and the moment of
 * waking to the last of them. So a lock's holders add up to its wait, as its waiters do. Times are
 * true: they include what tracing added to the holders. */
#pragma once

#include "analysis/locks/lock_waits.h"
#include "trace/resolve.h"

struct lock_share {
    uint32_t function; /* FUNCTION_ROOT if it is not known. */
    int64_t wait_ns;
    uint64_t waits; /* Of a waiter. */
};

/* A variable has one row for all processes. Any other lock is told apart by its process and its
 * address. */
struct lock_row {
    enum lock_kind kind;
    char *variable; /* May be NULL. */
    const struct process *process;
    uint64_t address;
    struct code_frame first_wait;

    int64_t wait_ns;
    uint64_t timed_out, unfinished;
    GArray *durations;         /* int64_t, of each wait, shortest first */
    GArray *waiters, *holders; /* struct lock_share, largest first. A condition has no holders. */
};

typedef struct locks {
    struct trace *trace;
    GPtrArray *rows, *conditions; /* struct lock_row, largest wait first */
    struct lock_waits waits;      /* The span of each that has a row is cut to the query's range. */
} Locks;

struct locks *locks_create(struct trace *trace, const struct query *query);
void locks_destroy(struct locks *locks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Locks, locks_destroy)

/* The least wait that `fraction` of the row's waits did not exceed. */
int64_t lock_row_percentile_ns(const struct lock_row *row, double fraction);

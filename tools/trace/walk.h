/* The one walker that turns blocks into calls. Filters, recursion and the tracer's own cost are
 * handled here, so every analysis sees the same numbers.
 *
 * A walk follows one thread. It keeps true time, for timelines, and two clocks that advance only by
 * what the program is charged: wall time and, within it, waiting time. No step is charged less than
 * nothing. What a function could not pay of the hooks' cost it owes, and pays from its next steps
 * in the same block. So sums are the same however the work is split, and they add up exactly.
 *
 * A visitor sees a call in pieces if it was open where the walk began or ended, or was suspended.
 * Each piece has an enter and a leave, they nest, and their times add up. Only the first piece is
 * CALL_NEW, and only the last is CALL_ENDED.
 *
 * To write an analysis:
 *
 *     static inline void on_enter(struct walk *walk, struct call *call) { ... }
 *     static inline void on_leave(struct walk *walk, struct call *call) { ... }
 *     WALK_DEFINE_LOOP(my_loop, on_enter, on_leave)
 *     static const struct visitor my_visitor = {WALK_VISIT(my_loop, on_enter, on_leave), ...};
 */
#pragma once

#include "trace/duration.h"
#include "trace/query.h"

enum call_flag {
    /* The low two bits are an enum visibility; visitors see only shown calls. */
    CALL_VISIBILITY = 3,
    CALL_NEW = 1 << 2,        /* The call began with this piece: count it. */
    CALL_OUTERMOST = 1 << 3,  /* Nothing of its group is open below it: it adds to the total. */
    CALL_ESTIMATED = 1 << 4,  /* Not timed, under --throttle. */
    CALL_RESUMED = 1 << 5,    /* It goes on from the piece suspended under walk->context. */
    CALL_INHERITED = 1 << 14, /* Open at a fork, and seen in the child: the call is the parent's. */
    /* Known on leaving: */
    CALL_ENDED = 1 << 6,
    CALL_ABANDONED = 1 << 7,   /* Ended, by a jump, an exception or exit(). */
    CALL_UNFINISHED = 1 << 8,  /* Ended, because the record of its thread does. */
    CALL_SUSPENDED = 1 << 9,   /* Its stack was switched away, under walk->context. */
    CALL_UNTIMED = 1 << 11,    /* Set on entry: start_ns is that of an earlier event. */
    CALL_SURCHARGED = 1 << 10, /* Private: its hooks cost more than the usual. */
};

struct call {
    uint32_t function;
    uint32_t group; /* Equals function, unless the query groups otherwise. */
    uint32_t flags;
    uint32_t site;
    uint32_t anchor;         /* The depth of the nearest shown call, this one included. */
    uint32_t tag;            /* The visitor's own, such as a tree node. 0 in the root. */
    int64_t start_ns;        /* True time. */
    struct duration entered; /* The walk's clocks at that moment. */
    struct duration self;    /* So far. */
};

struct walk {
    void *state; /* The visitor's. */
    struct trace *trace;
    const struct query *query;
    const struct thread *thread;
    int64_t now_ns;        /* True time. */
    struct duration clock; /* What was charged since this walk began. */
    struct call *stack;    /* stack[0] is the root. It may move between blocks. */
    struct call *top;      /* Hidden calls are on the stack too. */
    uint64_t context;      /* Of the latest stack switch. */
    bool is_idle;          /* The thread only waits, while another works. Set by walk_trace(). */

    /* Private. */
    const uint16_t *op, *ops_end;
    const uint8_t *ticks;
    struct walk_origin *origins;
    uint32_t origin_count;
    struct call *stack_end;
    struct walk_account *accounts;              /* By function. */
    uint32_t *open_calls;                       /* By group. */
    int64_t step_cost, untimed_cost, surcharge; /* Like accounts. */
    int64_t hook_error_ps;
    int64_t untimed_spent; /* What untimed steps took of the time since the last timed one. */
    uint32_t untimed_flags;
    int64_t boundary_ns; /* From here on, steps take the slow way. */
    struct walk_rare *rare;
};

struct visitor {
    void (*loop)(struct walk *walk);
    void (*enter)(struct walk *walk, struct call *call);
    void (*leave)(struct walk *walk, struct call *call);

    /* The rest is optional. */
    /* Function and group ids below `count` may now appear. */
    void (*reserve)(struct walk *walk, uint32_t count);
    /* Around each stretch of consecutive blocks of walk->thread. The stack is empty at both. */
    void (*begin)(struct walk *walk);
    void (*end)(struct walk *walk);
    void (*mark)(struct walk *walk, const char *text);
    /* The thread was off the CPU for `wait_ns` of the true time from `since_ns` to now. */
    void (*waited)(struct walk *walk, int64_t since_ns, int64_t wait_ns);
    /* Kernel ticks that fell in `call`'s self time, under --user-sys. */
    void (*sampled)(struct walk *walk, struct call *call, uint64_t user, uint64_t system);

    /* For walk_trace(): a state for each worker, and its folding into the result, one at a time.
     * merge() frees the state. */
    void *(*create)(void *result);
    void (*merge)(void *result, void *state);
};

/* In leave(): the piece's total time. */
static inline struct duration call_total(const struct walk *walk, const struct call *call)
{
    return duration_between(call->entered, walk->clock);
}

/* In leave(): what a CALL_INHERITED piece adds to its function's total. A child's life is no part
 * of the calls that were open at the fork, so they add only the time in their own code, and are not
 * CALL_OUTERMOST. The exception is main, which stands for the whole of each process. */
static inline struct duration call_inherited_total(const struct walk *walk, const struct call *call)
{
    return call->flags & CALL_OUTERMOST ? call_total(walk, call) : call->self;
}

/* The nearest shown call below `call`, or the root. */
static inline struct call *call_caller(const struct walk *walk, const struct call *call)
{
    return &walk->stack[call[-1].anchor];
}

struct walk_summary {
    struct span range;     /* The query's, within the trace's. */
    int64_t elapsed_ns;    /* Real time, summed over the runs, within the query's range. */
    int64_t overhead_ns;   /* The tracer's cost that was removed, summed over threads. */
    int64_t share_base_ns; /* Elapsed time without that cost, and without idle threads. */
    int64_t cpu_ns;        /* Of all traced calls, shown or not: what a CPU share is of. */
    int64_t hooks_ns;      /* What the hooks alone cost, whether or not it was removed. */
    int64_t runnable_ns;   /* Waiting for a core after being preempted, in hooks too. */
    int64_t idle_ns;       /* The waiting of idle threads. */
    int64_t cost_ps;       /* Of one hook, on average; a call has two. */
    int64_t cost_error_ps;
    guint runs, processes, threads; /* That had events and were selected. */
    guint idle_threads;
    bool is_raw;
};

/* Elapsed time without the tracer's cost, but with what only idle threads lived through. */
static inline int64_t walk_untraced_elapsed_ns(const struct walk_summary *summary)
{
    return MAX(summary->share_base_ns,
               summary->idle_threads ? summary->elapsed_ns - summary->overhead_ns : 0);
}

/* Walks what the query selects, on every core, in no particular order. `run` may be NULL for all
 * runs. Damage found on the way is added to the trace's problems. */
struct walk_summary walk_trace(struct trace *trace, const struct run *run,
                               const struct query *query, const struct visitor *visitor,
                               void *result);

/* The summary alone. */
struct walk_summary walk_summarise(struct trace *trace, const struct query *query);
/* The same for the first few million events, for a view that must begin at once. */
struct walk_summary walk_summarise_start(struct trace *trace, const struct query *query);

/* To go through a thread in order, a block at a time, on the calling thread:
 *
 *     struct walk *walk = walk_create(trace, query, &visitor, state);
 *     for (walk_start(walk, thread); walk_advance(walk);) { ... }
 *
 * It seeks straight to the query's range. One walk can serve many threads in turn. Between blocks
 * it holds only its stack and tables by function. */
struct walk *walk_create(struct trace *trace, const struct query *query,
                         const struct visitor *visitor, void *state);
void walk_destroy(struct walk *walk);
void walk_start(struct walk *walk, const struct thread *thread);
/* Returns false after the last block, when it has also ended every open call. */
bool walk_advance(struct walk *walk);

/* The ids of the functions open after the thread's last event, outermost first. */
GArray *walk_final_stack(struct trace *trace, const struct thread *thread);

#define WALK_DEFINE_LOOP(name, on_enter, on_leave)                                                 \
    static void name(struct walk *walk)                                                            \
    {                                                                                              \
        walk_loop(walk, on_enter, on_leave);                                                       \
    }
#define WALK_VISIT(name, on_enter, on_leave)                                                       \
    .loop = (name), .enter = (on_enter), .leave = (on_leave)

#include "trace/walk_loop.h"

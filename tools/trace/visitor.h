/* What a walk shows to an analysis: the open calls, the clocks, and the callbacks of a visitor.
 *
 * A walk follows one thread and has two kinds of time. True time, `now_ns`, places events on the
 * timeline. The walk's `clock` advances only by what is charged to the program, which leaves out
 * the tracer's own cost (see walk_cost.h).
 *
 * A walk goes through a thread in block ranges, which are runs of consecutive blocks. A visitor
 * sees a call in several pieces if the call was open at either end of a block range, or was
 * suspended. Each piece has an enter and a leave, pieces nest, and their times add up. Only the
 * first piece is CALL_NEW, and only the last is CALL_ENDED.
 *
 * A visitor that `divides` also sees the functions that only samples show: see walk_divide.h. */
#pragma once

#include "trace/duration.h"
#include "trace/query.h"

enum call_flag {
    /* The low two bits are an enum visibility; visitors see only shown calls. */
    CALL_VISIBILITY = 3,

    /* Known on entering: */
    CALL_NEW = 1 << 2,           /* The call began with this piece: count it. */
    CALL_OUTERMOST = 1 << 3,     /* No caller is of the same group, so it adds to the total. */
    CALL_ESTIMATED = 1 << 4,     /* Not timed, under --throttle: its self time is an estimate. */
    CALL_RESUMED = 1 << 5,       /* It continues the piece suspended under walk->context. */
    CALL_SURCHARGED = 1 << 10,   /* Private: it went through the trampoline, which costs extra. */
    CALL_UNTIMED = 1 << 11,      /* Its entry has no time, so start_ns is an earlier event's. */
    CALL_FROM_SAMPLES = 1 << 12, /* Only its function and its times mean anything. */
    CALL_INHERITED = 1 << 14,    /* A call of the parent, open at the fork and seen in the child. */
    CALL_SPOT_CHECK = 1 << 15,   /* It was timed to stand for a batch of counted calls. */
    CALL_ROUTED = 1 << 20,       /* Which counted functions led to it is an estimate. */
    /* Private, and only if the query has `under`: see walk_under.h. */
    CALL_FILTERED = 1 << 24,
    CALL_MATCHES = 1 << 25,
    CALL_UNDER = 1 << 26,

    /* Known on leaving: */
    CALL_ENDED = 1 << 6,
    CALL_ABANDONED = 1 << 7,  /* Ended by a jump, an exception or exit(). */
    CALL_UNFINISHED = 1 << 8, /* Ended because the recording of its thread ends. */
    CALL_SUSPENDED = 1 << 9,  /* Its stack was switched away, under walk->context. */
};

struct call {
    uint32_t function;
    uint32_t group; /* Equals function, unless the query groups otherwise. */
    uint32_t flags;
    uint32_t site;
    uint32_t shown_depth;    /* The depth of the nearest shown call, this one included. */
    uint32_t tag;            /* For the visitor's use, such as a tree node. 0 in the root. */
    int64_t start_ns;        /* True time. */
    struct duration entered; /* walk->clock at start_ns. */
    struct duration self;    /* So far. */
};

/* Calls of one patched function that were counted but not timed. They were made at unknown moments
 * since the thread's last such batch, and their time is in the self time of timed calls. */
struct batch {
    uint32_t function, group;
    uint32_t calls;
    uint32_t outermost_calls; /* How many of them add to the group's total. */
    bool has_spot_check;      /* The next entry is a call of the function, from the same caller. */
    bool matches;             /* The function matches the query's `under`. */
    /* In batch_timed(): the thread's CPU time since the function's last spot check, or 0 if
     * unknown. */
    int64_t span_ns;
    int64_t error_ps; /* What counting them has added to the error of the innermost call. */
};

struct walk {
    void *state; /* The visitor's. */
    struct trace *trace;
    const struct query *query;
    const struct thread *thread;
    int64_t now_ns;        /* True time. */
    struct duration clock; /* What was charged since this walk began. */
    struct call *stack;    /* stack[0] is the root. The array moves when it grows. */
    struct call *top;      /* Hidden calls are on the stack too. */
    uint64_t context;      /* Identifies the stack of the latest suspend or resume. */
    bool is_idle;          /* The thread only waits, while another works. Set by walk_trace(). */

    /* Private to the inner loop. Costs are in the unit of struct walk_account. */
    const uint16_t *op, *ops_end;
    const uint8_t *ticks;
    struct walk_origin *origins; /* Of the current block. */
    uint32_t origin_count;
    struct call *stack_end;
    struct walk_account *accounts; /* By function. */
    uint32_t *open_calls;          /* By group: how many shown calls are open. */
    int64_t step_cost, untimed_cost, surcharge;
    int64_t hook_error_ps, surcharge_error_ps;
    int64_t untimed_spent; /* Accounted for by the untimed steps since the last timed step. */
    uint32_t untimed_flags;
    int64_t fast_limit_ns; /* Later steps may cross an edge of the query's range. */
    struct walk_cold *cold;
};

struct dwell_lock_event;
struct dwell_sample;

typedef void walk_callback(struct walk *walk, struct call *call);

struct visitor {
    /* WALK_VISIT() sets these three. */
    void (*loop)(struct walk *walk);
    walk_callback *enter, *leave;

    /* The rest is optional. */
    /* Function and group ids below `count` may now appear. */
    void (*reserve)(struct walk *walk, uint32_t count);
    /* Called around each block range of walk->thread. The stack is empty at both. */
    void (*begin)(struct walk *walk);
    void (*end)(struct walk *walk);
    void (*mark)(struct walk *walk, const char *text);
    /* The thread was off the CPU for `wait` of the true time from `since_ns` to now. */
    void (*waited)(struct walk *walk, int64_t since_ns, struct duration wait);
    /* Kernel ticks that fell in `call`'s self time, under --user-sys. */
    void (*ticked)(struct walk *walk, struct call *call, uint64_t user, uint64_t system);
    /* A batch of a function that is shown. */
    void (*counted)(struct walk *walk, const struct batch *batch);
    /* Follows the leave() of a call that stands for `batch`, which counted() has had. It also comes
     * for an omitted function, whose time is still in the self time of shown ones. */
    void (*batch_timed)(struct walk *walk, const struct batch *batch, struct call *check);
    /* An event of --locks. It comes even if the filters leave out the calls that made it. */
    void (*lock)(struct walk *walk, const struct dwell_lock_event *event, bool is_shown);
    /* A sample as the trace has it, within walk->top. A visitor that divides gets none. */
    void (*sample)(struct walk *walk, const struct dwell_sample *sample);

    /* Lets enter() and leave() use walk_values.h. It slows the walk of blocks that have values. */
    bool wants_values;

    /* Has walk_trace() divide self times by samples, if there are any. There is then no
     * batch_timed(), and ticked() gets the ticks of samples. It needs create() and merge(). */
    bool divides;
    /* While dividing: `time` of the self CPU time of `call`, which is shown, was spent at `code`.
     */
    void (*sampled_code)(struct walk *walk, struct call *call, struct code_address code,
                         struct duration time);

    /* With these, walk_trace() uses every core. create() makes the state of one worker thread.
     * merge() adds that state to the result and frees it, and is called under a lock. */
    void *(*create)(void *result);
    void (*merge)(void *result, void *state);
};

#define WALK_INLINE static inline __attribute__((always_inline))

/* The callback of a visitor that has nothing to do on entering, or on leaving. */
WALK_INLINE void walk_ignore(G_GNUC_UNUSED struct walk *walk, G_GNUC_UNUSED struct call *call)
{
}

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

/* The nearest shown caller of `call`, or the root. */
static inline struct call *call_caller(const struct walk *walk, const struct call *call)
{
    return &walk->stack[call[-1].shown_depth];
}

/* The call whose self time has the time of the counted calls that `check` stands for. It may be
 * the root, or omitted. A caller that is itself a spot check was only counted for nearly all of
 * them.
 */
static inline const struct call *call_holder(const struct call *check)
{
    const struct call *holder = check - 1;

    while (holder->flags & CALL_SPOT_CHECK ||
           (holder->flags & CALL_VISIBILITY) == VISIBILITY_FOLDED)
        holder--;
    return holder;
}

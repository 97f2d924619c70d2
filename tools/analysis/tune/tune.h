/* Which functions to leave out, so that tracing is cheap and still tells what matters.
 *
 * A function costs its calls times the price of two hooks, and tells its total CPU time. Those
 * with the worst bargain go, until the rest fit a budget of CPU time. Waiting counts only in that
 * the function that waits stays.
 *
 * The choice is then put in two forms, each of which can only approximate it: symbols for `record
 * --exclude-from`, and GCC's lists of substrings. Neither hits a function that matters, but for the
 * cases in tune_gcc.c. Each also repeats what was left out of this trace in the same form. */
#pragma once

#include "analysis/build_flags.h"
#include "analysis/profile.h"

enum tune_way { WAY_FILE, WAY_GCC, WAYS };

struct tune_options {
    double budget; /* For the hooks, as a fraction of the program's own CPU time. */
    char **kept;   /* Patterns of functions that matter, whatever their time. */
};

struct tune_row {
    const struct function *function;
    struct profile_sums sums;
    double cost_ns;
    bool is_slow;       /* Its calls are so long that timing them costs next to nothing. */
    bool is_kept;       /* The user asked for it. */
    bool matters;       /* It is slow and has a good share of the time, waits, or is kept. */
    bool is_borderline; /* It may seem slow only for the hooks of its callees. */
    bool is_chosen;     /* It should go. */
    bool is_out[WAYS];  /* It does go, chosen or not. */
    const struct function *obstacles[WAYS]; /* What kept a chosen function from going. */
};

struct forecast {
    guint functions;
    uint64_t calls, event_bytes;
    double slowdown; /* In CPU time, over the plain build. */
};

typedef struct tuning {
    struct trace *trace;
    struct walk_summary summary;
    GArray *rows;    /* struct tune_row, by falling cost */
    double plain_ns; /* The CPU time of the plain build, estimated on the low side. */
    double budget_ns;
    struct forecast now, forecasts[WAYS];

    struct hook_flags *build; /* Of the traced build. */
    GPtrArray *excluded;      /* The patterns that left functions out of this recording. */

    GPtrArray *symbols;                   /* For the exclusion file. */
    GPtrArray *gcc_functions, *gcc_files; /* Substrings, not escaped. */
} Tuning;

/* The trace must hold times. */
struct tuning *tuning_create(struct trace *trace, const struct query *query,
                             const struct tune_options *options);
void tuning_destroy(struct tuning *tuning);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tuning, tuning_destroy)

static inline struct tune_row *tuning_row(const struct tuning *tuning, guint index)
{
    return &g_array_index(tuning->rows, struct tune_row, index);
}

/* The rest is private to this folder. */

/* What matters is 10 us a call and 1% of the time. The margin is for the noise of one trace. */
static const double SLOW_CALL_NS = 8000;
static const double MATTERING_SHARE = 0.008;

void tuning_plan_for_gcc(struct tuning *tuning);
/* For the rows of a raw profile that wait of their own accord, notes by function id how much of the
 * waiting preemption could explain. That is never 0. */
void tuning_find_waits(const struct profile *raw, int64_t *explained_ns);

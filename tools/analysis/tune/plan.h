/* The result of tuning: what becomes of each function, and the exclusion lists. */
#pragma once

#include "analysis/build_flags.h"
#include "analysis/profile.h"

/* A slow function matters from 1% of the time, less a margin for the noise of one trace. */
static const double MATTERING_SHARE = 0.008;

/* The ways to leave a function out: an exclusion file for `record`, or GCC's flags. */
enum tune_way { WAY_FILE, WAY_GCC, WAYS };

struct tune_row {
    const struct function *function;
    uint64_t calls;
    struct duration total;
    double cost_ns;
    bool is_slow;      /* Its calls are so long that timing them costs next to nothing. */
    bool is_kept;      /* It matches one of the user's patterns in tune_options. */
    bool matters;      /* It is slow with a good share of the time, blocks, or is_kept. */
    bool is_chosen;    /* It should be left out. */
    bool is_out[WAYS]; /* That way leaves it out, whether it was chosen or not. */
    /* If a way cannot leave out a chosen function: the function that would be lost with it. */
    const struct function *obstacles[WAYS];
};

struct forecast {
    guint functions;
    uint64_t calls, event_bytes;
    double slowdown; /* In CPU time, over the plain build. */
};

typedef struct tuning {
    struct trace *trace;
    struct query query;
    struct walk_summary summary;
    int64_t whole_ns; /* The CPU time of the traced build, without its hooks. */
    GArray *rows;     /* struct tune_row, by falling cost */
    double plain_ns;  /* The CPU time of the plain build, estimated on the low side. */
    double budget_ns;
    struct forecast now, forecasts[WAYS];

    struct hook_flags *build; /* The flags of the traced build. */
    GPtrArray *excluded;      /* The patterns that left functions out of this recording. */

    GPtrArray *symbols;                   /* For the exclusion file. */
    GPtrArray *gcc_functions, *gcc_files; /* Substrings, not escaped. */

    /* Private to tune_raw.c. The arrays are by function id, and NULL until they are needed. */
    int64_t *raw_cpu_ns, *explained_ns;
    bool has_read_wrappers;
} Tuning;

static inline struct tune_row *tuning_row(const struct tuning *tuning, guint index)
{
    return &g_array_index(tuning->rows, struct tune_row, index);
}

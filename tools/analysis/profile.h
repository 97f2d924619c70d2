/* A flat profile: calls and time for each function, module, file, thread, process or program. */
#pragma once

#include "analysis/sums.h"

enum profile_rows {
    ROWS_BY_FUNCTION,
    ROWS_BY_MODULE,
    ROWS_BY_FILE,
    ROWS_BY_THREAD,
    ROWS_BY_PROCESS,
    ROWS_BY_PROGRAM, /* Processes, grouped by the name of their program. */
};

struct profile_row {
    const struct function *function; /* Set in rows by function. Other rows have a label. */
    const char *label;
    const struct process *process; /* By thread or process. */
    const struct thread *thread;   /* By thread. */
    guint members;                 /* By program: how many processes. */
    struct profile_sums sums;
};

/* A part of a function's self time that samples found at one address. */
struct code_time {
    uint32_t function;
    struct code_address code;
    struct duration time;
};

typedef struct profile {
    struct trace *trace;
    struct walk_summary summary;
    GArray *rows;            /* struct profile_row, in no particular order */
    struct profile_sums all; /* Of the rows together; its total means nothing. */
    GArray *codes;           /* struct code_time. An address can have several. */
} Profile;

/* `run` may be NULL for all runs. The query's grouping is ignored. */
struct profile *profile_create(struct trace *trace, const struct run *run,
                               const struct query *query, enum profile_rows rows);
void profile_destroy(struct profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_destroy)

const char *profile_row_name(const struct profile *profile, const struct profile_row *row);
/* The part of the row's self CPU time that was spent in the kernel. The rest is user time. A row
 * with no ticks of its own takes the split of the whole profile. */
int64_t profile_row_system_ns(const struct profile *profile, const struct profile_row *row);

/* A profile by line: each function's self time, divided by the addresses that samples found.
 *
 * What no line can have is in rows of its own, so a function's rows add up to its self time. */
#pragma once

#include "analysis/profile.h"

enum line_kind {
    LINE_KNOWN,
    LINE_UNKNOWN,   /* The code has no line data. */
    LINE_HIDDEN,    /* The code is that of a callee which the query hides. */
    LINE_UNSAMPLED, /* The CPU time of timed calls that no sample stands for. */
    LINE_WAITING,
    LINE_KINDS
};

struct line_row {
    enum line_kind kind;
    struct source_line line; /* The innermost one that is not of a hidden function. */
    const struct function
        *inlined;           /* What has that line, if it is inlined in the row's function. */
    struct profile_row row; /* Its total is its self time, and it has no calls. */
};

/* Returns struct line_row, in no particular order. `profile` is by function, and from `query`. */
GArray *line_profile_create(const struct profile *profile, const struct query *query);
/* A total order by file, line and function. */
int line_rows_compare(struct trace *trace, const struct line_row *a, const struct line_row *b);

/* A function's time, by the lines of its source.
 *
 * The time is either in a call that it made or its own, between one call site and the next. Its
 * entry and return count as sites, on its first and last line. Regions inside it are looked
 * through. What a recursive call takes is shown on the lines where it is spent, not again on the
 * line that recursed, so the parts add up to the function's total. A line of 0 is not known. */
#pragma once

#include "symbols/call_lines.h"
#include "trace/walk.h"

enum part_kind { PART_OWN, PART_CALL };

struct annotation_part {
    enum part_kind kind;
    int line;                      /* Of the call; for own time, where it ended. */
    int from_line;                 /* Where own time began. */
    const struct function *callee; /* Of a call. */
    bool is_inlined;
    uint64_t count;
    struct duration time;
};

struct annotation {
    const struct function *function;
    struct function_text text; /* Its file is NULL without debug data. */
    uint64_t calls;
    struct duration forked; /* In children that it forked. Its parts have this too. */
    struct duration total;
    GArray *parts; /* struct annotation_part: by line, own time first, and then the longest. */
};

/* A struct annotation for each function that matches and ran, the most wall time first. */
GPtrArray *annotations_create(struct trace *trace, const struct query *query, const char *pattern);

struct line_range {
    int first, last;
};

/* Between two sites, a loop can run any lines that make no traced call. So only `in_calls` is
 * certain to be a range's time, and it has at most the three times together. */
struct range_sums {
    uint64_t calls;
    struct duration in_calls;
    struct duration own; /* From one site in the range down to another: most likely its own. */
    struct duration uncertain; /* All other own time, and calls from no known line. */
    bool is_whole;             /* The range holds the whole function, so `own` is certain too. */
};

struct range_sums annotation_sum(const struct annotation *annotation, struct line_range range);

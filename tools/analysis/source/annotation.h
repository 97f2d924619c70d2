/* A function's time, split over the lines of its source.
 *
 * Time is either spent in a call that the function made, or is its own time between one call site
 * and the next. Its entry and return count as sites, on its first and last line. Calls inside a
 * region count as calls of the function around the region. A recursive call's time is shown on the
 * lines where it is spent, and not again on the line that recursed, so the parts add up to the
 * function's total. Line 0 means that the line is unknown. */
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
    /* No part has these: its own calls that were only counted, and about how many it made. */
    uint64_t counted_calls, counted_calls_made;
    struct duration forked; /* Time in forked children. The parts include it; `total` does not. */
    struct duration total;
    GArray *parts; /* struct annotation_part: by line, own time first, and then the longest. */
};

/* A struct annotation for each function that matches and ran, the most wall time first. */
GPtrArray *annotations_create(struct trace *trace, const struct query *query, const char *pattern);

struct line_range {
    int first, last;
};

/* The time of a range of lines. Between two call sites, a loop can run any lines that make no
 * traced call, so own time cannot be placed for certain. The range took at least `in_calls`, and at
 * most the sum of the three times. */
struct range_sums {
    uint64_t calls;
    struct duration in_calls;
    struct duration own;       /* From a site in the range to a later one: likely spent there. */
    struct duration uncertain; /* All other own time, and calls from no known line. */
    bool is_whole;             /* The range holds the whole function, so `own` is certain too. */
};

struct range_sums annotation_sum(const struct annotation *annotation, struct line_range range);

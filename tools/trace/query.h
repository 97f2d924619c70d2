/* Which part of a trace to look at, and how. Every reading command passes a query to the walker.
 *
 * Patterns are globs with * and ?. A pattern for a function is tried on its short name and its
 * symbol, and on its full name if the pattern has a '(' or '<'. See also shown_name.h. Lists are
 * NULL-terminated, or NULL. */
#pragma once

#include "trace/function.h"

/* What totals are summed by. A call within another of the same group is not added again. */
enum grouping { GROUP_BY_FUNCTION, GROUP_BY_MODULE, GROUP_BY_FILE, GROUP_BY_NOTHING };

struct query {
    char **functions;       /* Show only these. */
    char **modules;         /* Show only the functions of these. */
    char **hidden;          /* Give these functions' self time to their callers. Callees stay. */
    GHashTable *hidden_ids; /* More of those, as a set of ids in one trace. May be NULL. */
    char **under;           /* Show only the calls of these, and all that they call. */
    char **threads;         /* By name or tid, or by entry after trace_find_thread_entries(). */
    char **processes;       /* By program name or pid. */
    bool has_rank;          /* Only the processes of `rank`. */
    int32_t rank;
    struct span range;       /* An end of 0 means no end. */
    bool raw;                /* Leave the tracer's own cost in. */
    bool ignores_samples;    /* Leave the self times of timed calls undivided. */
    bool ranks_idle_threads; /* Treat threads that only wait like any other. */
    bool shows_inlined;      /* Treat the inlined functions that samples find like any other. */
    /* Name a frame that a forked child inherited "f (in child)". For views that add up stacks. */
    bool names_inherited_frames;
    /* A profile's calls include those of patched functions that --keep-last dropped. */
    bool counts_earlier_calls;
    enum grouping grouping;

    /* Called now and then during a long walk, never from two threads at once, and last with 1. */
    void (*progress)(double fraction);

    /* Private to the walker. */
    bool shows_outside;                /* `under` only sets CALL_UNDER, and omits nothing. */
    const struct under_survey *survey; /* May be NULL. */
};

enum visibility {
    VISIBILITY_SHOWN,
    VISIBILITY_FOLDED,  /* Its self time goes to its caller. */
    VISIBILITY_OMITTED, /* Its self time counts only in its callers' totals. */
};

bool function_matches(struct trace *trace, const struct function *function, const char *pattern);
/* `patterns` may be NULL, which matches nothing. */
bool function_matches_any(struct trace *trace, const struct function *function, char **patterns);
enum visibility query_visibility(const struct query *query, struct trace *trace,
                                 const struct function *function);
bool query_matches_under(const struct query *query, struct trace *trace,
                         const struct function *function);
/* The same query, but showing every function. */
struct query query_without_filters(const struct query *query);
/* The same query, but omitting no function, so that each has its real caller. */
struct query query_with_callers(const struct query *query);
bool query_selects_thread(const struct query *query, const struct thread *thread);
/* The query's range, within the trace's. */
struct span query_range(const struct query *query, const struct trace *trace);
/* The name of the module or file that `function` is grouped under. */
const char *query_group_name(const struct query *query, struct trace *trace,
                             const struct function *function);

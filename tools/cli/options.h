/* Options, written down once: parsing, --help, the manual pages and completion all read these.
 *
 * A command keeps its values in static variables, whose initial contents are the defaults:
 *
 *     static struct query query;
 *     static int format, limit = 20;
 *     static char *output;
 *     static const struct cli_option options[] = {
 *         {"limit", 'n', OPTION_COUNT, &limit, "N", "Show N rows (default: 20)", NULL},
 *         QUERY_OPTIONS(query), FORMAT_OPTION(format), OUTPUT_OPTION(output), {0},
 *     };
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum option_type {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* char * */
    OPTION_FILE,     /* char *, completed as a path */
    OPTION_LIST,     /* char **, NULL-terminated; the option may be repeated */
    OPTION_COUNT,    /* int, 0 or more */
    OPTION_NUMBER,   /* double, 0 or more; a trailing % is ignored */
    OPTION_DURATION, /* int64_t nanoseconds, from "1.5s", "20ms", "3us" or "0" */
    OPTION_CHOICE,   /* int or enum: an index into `choices` */
};

struct cli_option {
    const char *name; /* NULL ends a list of options. */
    char letter;      /* Or 0. */
    enum option_type type;
    void *value;
    const char *argument;       /* Its name in the help; NULL for a flag. */
    const char *help;           /* One short line, without a full stop. */
    const char *const *choices; /* NULL-terminated. The help lists them by itself. */
};

/* Stores the options found in `words`, and returns the other arguments. words[0] is the
 * command's name. With `stop_at_argument`, everything after the first argument is an argument
 * too. */
char **options_parse(const struct cli_option *options, char **words, bool stop_at_argument,
                     GError **error);

bool options_check_source_maps(char *const *maps, GError **error);

/* The option's help, with its choices. */
char *option_describe(const struct cli_option *option);

/* Both are indexed by enum table_format. */
extern const char *const table_format_names[];
extern const char *const table_format_names_with_markdown[];

/* clang-format off */
#define FORMAT_OPTION(format) \
    {"format", 0, OPTION_CHOICE, &(format), "FORMAT", "How to write it", table_format_names}
#define FORMAT_OPTION_WITH_MARKDOWN(format) \
    {"format", 0, OPTION_CHOICE, &(format), "FORMAT", "How to write it", \
     table_format_names_with_markdown}
#define OUTPUT_OPTION(path) \
    {"output", 'o', OPTION_FILE, &(path), "FILE", "Write to FILE, once it is whole", NULL}
#define SOURCE_MAP_OPTION(maps) \
    {"source-map", 0, OPTION_LIST, &(maps), "OLD=NEW", \
     "Look in directory NEW for sources that were in OLD", NULL}

/* These fill a struct query. QUERY_OPTIONS is all but IDLE_OPTION and INLINED_OPTION. */
#define UNDER_OPTION(query) \
    {"under", 0, OPTION_LIST, &(query).under, "PATTERN", \
     "Read only the calls of matching functions, and all that they call", NULL}
#define FUNCTION_OPTIONS(query) \
    UNDER_OPTION(query), \
    {"function", 'f', OPTION_LIST, &(query).functions, "PATTERN", \
     "Show only the functions that match", NULL}, \
    {"module", 'm', OPTION_LIST, &(query).modules, "PATTERN", \
     "Show only the functions of the modules that match", NULL}, \
    {"hide", 0, OPTION_LIST, &(query).hidden, "PATTERN", \
     "Give the time of matching functions to their callers", NULL}
#define THREAD_OPTIONS(query) \
    {"thread", 0, OPTION_LIST, &(query).threads, "NAME|TID", \
     "Read only these threads, by name, entry function or id", NULL}, \
    {"process", 0, OPTION_LIST, &(query).processes, "NAME|PID", "Read only these processes", NULL}
#define RANGE_OPTIONS(query) \
    {"from", 0, OPTION_DURATION, &(query).range.start_ns, "TIME", \
     "Begin this long after the trace does, as in 1.5s or 20ms", NULL}, \
    {"to", 0, OPTION_DURATION, &(query).range.end_ns, "TIME", \
     "End this long after the trace begins", NULL}
#define RAW_OPTION(query) \
    {"raw", 0, OPTION_FLAG, &(query).raw, NULL, "Leave the tracer's own cost in the times", NULL}
#define IDLE_OPTION(query) \
    {"idle", 0, OPTION_FLAG, &(query).ranks_idle_threads, NULL, \
     "Rank threads that only wait like any other", NULL}
#define INLINED_OPTION(query) \
    {"inlined", 0, OPTION_FLAG, &(query).shows_inlined, NULL, \
     "Show inlined functions too, with the time that samples find in them", NULL}
#define QUERY_OPTIONS(query) \
    FUNCTION_OPTIONS(query), THREAD_OPTIONS(query), RANGE_OPTIONS(query), RAW_OPTION(query)
/* clang-format on */

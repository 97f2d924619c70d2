/* The one table of recording settings. `dwell record` turns each option into its variable, and the
 * runtime reads only the variables. A flag is on unless it is empty or "0". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* X(id, option, argument or NULL, may be repeated, help); the variable is DWELL_<id>. */
#define DWELL_SETTINGS(X)                                                                          \
    X(OUTPUT, "output", "DIR", false, "Write the trace to DIR (default: dwell.trace)")             \
    X(CLOCK, "clock", "MODE", false, "What to time: auto (default), exact, wall or none")          \
    X(EXCLUDE, "exclude", "PATTERN", true, "Leave out the functions that match")                   \
    X(EXCLUDE_FROM, "exclude-from", "FILE", true, "Leave out what FILE lists, a pattern a line")   \
    X(MODULE, "module", "PATTERN", true, "Record only the modules that match")                     \
    X(PATCH, "patch", "PATTERN", true, "Also patch these modules, such as system libraries")       \
    X(NO_PATCH, "no-patch", NULL, false, "Change no code")                                         \
    X(BUDGET, "budget", "PERCENT", false,                                                          \
      "CPU time that timing patched calls may add (default: 5)")                                   \
    X(TIME, "time", "PATTERN", true, "Time every call of these patched functions")                 \
    X(ARGS, "args", "PATTERN", true, "Record these functions' arguments and return values")        \
    X(SAMPLE, "sample", NULL, false, "Take samples in a build with hooks too")                     \
    X(NO_SAMPLE, "no-sample", NULL, false, "Take no samples, even where code is patched")          \
    X(THROTTLE, "throttle", NULL, false, "Count tiny hot functions, but time only a sample")       \
    X(LIBCALLS, "libcalls", NULL, false, "Also record calls into libraries that were not rebuilt") \
    X(LIBCALLS_ONLY, "libcalls-only", "PATTERN", true, "The same, for these libraries or names")   \
    X(LOCKS, "locks", NULL, false, "Record contention on mutexes and read-write locks")            \
    X(USER_SYS, "user-sys", NULL, false, "Split CPU time into user and system time")               \
    X(CALL_SITES, "call-sites", NULL, false, "Record where each call was made")                    \
    X(UNWIND, "unwind", NULL, false, "Record the uninstrumented callers above traced code")        \
    X(PAUSED, "paused", NULL, false, "Record nothing until resumed")                               \
    X(KEEP_LAST, "keep-last", "SIZE", false, "Keep only the newest SIZE bytes of events")          \
    X(SNAPSHOT_IF, "snapshot-if", "RULE", true, "Save what is kept when 'FUNCTION>TIME' holds")    \
    X(MAX_SNAPSHOTS, "max-snapshots", "N", false, "Save at most N in a run (default: 5)")          \
    X(BUFFER, "buffer", "SIZE", false, "Let a thread's ring grow to SIZE (default: 5M)")

enum dwell_setting {
#define DWELL_SETTING_ID(id, ...) DWELL_SETTING_##id,
    DWELL_SETTINGS(DWELL_SETTING_ID)
#undef DWELL_SETTING_ID
        DWELL_SETTING_COUNT
};

/* Either character separates the values of a repeated setting. */
#define DWELL_LIST_SEPARATORS ";\n"
/* Hands the run's number, in hex, down to descendants. */
#define DWELL_RUN_VARIABLE "DWELL_RUN"
#define DWELL_DEFAULT_OUTPUT "dwell.trace"

extern const char *const dwell_setting_variables[DWELL_SETTING_COUNT];
/* Indexed by enum dwell_clock, and NULL-terminated. */
extern const char *const dwell_clock_names[];

/* Returns an enum dwell_clock, or -1. */
int dwell_parse_clock(const char *text);
/* Reads a positive number of bytes such as 4096, 64K, 1.5M, 2GB or 2GiB. */
bool dwell_parse_size(const char *text, uint64_t *bytes);
/* Reads a percentage from 0 up, such as 5, 0.5 or 150%, in hundredths of a percent. Further
 * decimals are dropped, and a value that does not fit becomes UINT32_MAX. */
bool dwell_parse_percent(const char *text, uint32_t *hundredths);
/* Reads a time such as 10ms or 1.5s. Only 0 needs no unit. */
bool dwell_parse_duration(const char *text, uint64_t *ns);
/* The same for a number that has been read already, and the text after it. */
bool dwell_apply_time_unit(double number, const char *unit, uint64_t *ns);
/* Reads a whole number from 1 up. */
bool dwell_parse_count(const char *text, uint32_t *count);

/* Like getenv(), on the given environment. */
const char *dwell_find_variable(char *const *environment, const char *name);

/* Calls `take` for each pattern of a --exclude-from file: one a line, with # comments. */
void dwell_split_patterns(const char *text, size_t bytes,
                          void (*take)(const char *pattern, size_t bytes, void *data), void *data);

/* How to find a call again: in the program's logs by its time of day, and in `dwell replay`. */
#pragma once

#include "output/text.h"
#include "trace/whole_call.h"

/* How the command that is running was started. */
struct invocation {
    const char *program;
    char *const *traces; /* NULL-terminated. */
};

/* "1.500000000s", which --from and --to read exactly. */
struct short_text locating_seconds(int64_t time_ns);
/* When the call began, in local time and a format of GDateTime. NULL if the trace has no valid
 * date. */
char *locating_time_of_day(const struct whole_call *call, const char *format);
/* A printable command line that replays just this call, from any directory. */
char *locating_replay_command(const struct invocation *invocation, const struct query *query,
                              const struct whole_call *call);

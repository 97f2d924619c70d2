/* What every command that reads a trace does before and after its walk:
 *
 *     g_autoptr(Trace) trace = reading_open(arguments, &query, error);
 *     if (!trace)
 *         return STATUS_FAILED;
 *     ... walk, and write the result ...
 *     reading_finish(trace, &query);
 */
#pragma once

#include "output/table.h"
#include "trace/open.h"
#include "trace/walk.h"

/* `path`, or if that is NULL the newest trace in the current directory, which is said on stderr. */
char *reading_choose(const char *path, GError **error);

/* Opens the NULL-terminated `paths` as one trace; with none, the newest. `query` may be NULL.
 * Otherwise its range is checked, and it gets a progress bar if stderr is a terminal. */
struct trace *reading_open(char *const *paths, struct query *query, GError **error);

/* Gives up the progress bar if it would get between lines that are written during the walk. */
void reading_streams_to(FILE *stream, struct query *query);

/* Prints the notices of doubt on stderr. */
void reading_say_doubts(const struct trace *trace, const struct walk_summary *summary);
/* Puts the notices before a result for people. CSV has no place for them, so they go to stderr.
 * JSON has them in its summary. */
void reading_give_notices(FILE *stream, enum table_format format, const struct trace *trace,
                          const struct query *query, const struct walk_summary *summary);

/* For a command whose result would not say that the trace holds no calls. */
void reading_say_if_empty(const struct trace *trace);
/* Prints the trace's problems and warnings on stderr. */
void reading_warn(const struct trace *trace);
/* The same, and says which filters of `query` matched nothing. */
void reading_finish(struct trace *trace, const struct query *query);

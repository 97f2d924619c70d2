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

/* Returns `path`. If that is NULL, returns the newest trace in the current directory, and names
 * it on stderr. */
char *reading_choose(const char *path, GError **error);

/* Opens the NULL-terminated `paths` as one trace, or the newest trace if there are none. Unless
 * `query` is NULL, its range is checked, and it gets a progress bar if stderr is a terminal. */
struct trace *reading_open(char *const *paths, struct query *query, GError **error);

/* For a command that writes to `stream` during its walk. Turns the progress bar off if both
 * would go to a terminal. */
void reading_streams_to(FILE *stream, struct query *query);

/* Prints on stderr how far the numbers can be trusted. */
void reading_say_doubts(struct trace *trace, const struct walk_summary *summary);
/* Puts the notices before a result for people. CSV has no place for them, so they go to stderr.
 * JSON has them in its summary. */
void reading_give_notices(FILE *stream, enum table_format format, struct trace *trace,
                          const struct query *query, const struct walk_summary *summary);

/* Why a walk has found no samples, and how to get some. It ends a sentence. */
const char *reading_advise_on_samples(const struct trace *trace);
/* Says on stderr if the trace holds no calls, for a command whose result would not show that. */
void reading_say_if_empty(const struct trace *trace);
/* Prints the trace's problems and warnings on stderr. */
void reading_warn(const struct trace *trace);
/* The same, and says which filters of `query` matched nothing. */
void reading_finish(struct trace *trace, const struct query *query);

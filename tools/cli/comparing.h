/* The steps that `diff` and `view --diff` share: opening two traces, and warning about them.
 * reading.h has the same for one trace. */
#pragma once

#include "analysis/diff/diff.h"
#include "trace/open.h"

enum { METRIC_NOT_GIVEN = -1 };

/* Opens one of the two traces. Fails if the --metric at index `choice` needs a clock that the trace
 * lacks. */
struct trace *comparing_open(char *path, struct query *query, int choice, GError **error);
/* Fails if either trace has no calls. `paths` are the paths of the two traces. */
bool comparing_check(const struct diff *diff, char *const *paths, const struct query *query,
                     GError **error);
/* Prints what is doubtful about either trace, and about comparing them. */
void comparing_finish(const struct diff *diff, char *const *paths, const struct query *query);

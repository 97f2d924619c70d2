/* What every command that compares two traces does before and after. See also reading.h. */
#pragma once

#include "analysis/diff/diff.h"
#include "trace/open.h"

enum { METRIC_NOT_GIVEN = -1 };

/* Opens one side. Fails if it lacks the clock that a given `metric` needs. */
struct trace *comparing_open(char *path, struct query *query, int metric, GError **error);
/* Fails if a side has no calls. `paths` are those of the two traces. */
bool comparing_check(const struct diff *diff, char *const *paths, const struct query *query,
                     GError **error);
/* Prints what is doubtful about either trace, and about comparing them. */
void comparing_finish(const struct diff *diff, char *const *paths, const struct query *query);

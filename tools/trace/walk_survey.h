/* The walk that fills a survey, before the main walk of a query with `under`. */
#pragma once

#include "trace/sample_index.h"
#include "trace/under_survey.h"

/* `samples` may be NULL. Returns NULL if the query needs no survey. */
struct under_survey *walk_survey(const GArray *tasks, struct trace *trace,
                                 struct sample_index *samples, const struct query *query);

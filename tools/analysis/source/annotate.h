/* Annotates functions from whatever the trace has: call sites, samples or both. */
#pragma once

#include "analysis/source/annotation.h"

/* A struct annotation for each function that matches and ran, the most wall time first. */
GPtrArray *annotate_functions(struct trace *trace, const struct query *query, const char *pattern,
                              struct walk_summary *summary);

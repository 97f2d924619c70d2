/* The main loop of `dwell top`, which reads the trace again at every refresh. */
#pragma once

#include "trace/query.h"

/* Takes over the terminal until the user quits. */
bool top_watch(const char *path, struct query *query, int64_t interval_ns, GError **error);

/* What `dwell calls` writes for people. */
#pragma once

#include "analysis/calls/calls.h"
#include "output/calls/locating.h"

/* For each function: percentiles, a histogram and the slowest calls. */
void calls_write_text(FILE *stream, const struct call_statistics *statistics,
                      const struct invocation *invocation);

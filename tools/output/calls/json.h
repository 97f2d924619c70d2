/* What `dwell calls --format json` writes. */
#pragma once

#include "analysis/calls/calls.h"
#include "output/calls/locating.h"

void calls_write_json(FILE *stream, const struct call_statistics *statistics,
                      const struct invocation *invocation);

/* The slowest calls of a function, explained for people. */
#pragma once

#include "analysis/calls/calls.h"
#include "output/calls/locating.h"

/* `slowest` has struct whole_call. Each gets a paragraph after an empty line. */
void slow_calls_write(FILE *stream, const struct call_statistics *statistics,
                      const struct invocation *invocation, const GArray *slowest);

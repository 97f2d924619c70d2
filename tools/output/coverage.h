/* Says which part of the run a result is about, unless that is all of it. */
#pragma once

#include "trace/query.h"

#include <stdio.h>

/* For people. */
void coverage_write(FILE *stream, const struct trace *trace, const struct query *query);

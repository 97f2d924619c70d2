/* How many events all threads together had by any moment, from the index alone. A block's events
 * count as evenly spread over its span. */
#pragma once

#include "trace/trace.h"

/* Reads the threads of a trace whose timeline is built. */
GArray *event_curve_create(const struct trace *trace);
double event_curve_count(const GArray *curve, struct span span);

/* Events per nanosecond. */
static inline double block_event_rate(const struct block_entry *block)
{
    return (double)block->steps / (double)MAX(block->span.end_ns - block->span.start_ns, 1);
}

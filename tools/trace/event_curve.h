/* Estimates how many events all threads together had in any span of time, without reading blocks. A
 * block's events count as evenly spread over its span. */
#pragma once

#include "trace/trace.h"

/* The times of the trace must be on its timeline already. */
GArray *event_curve_create(const struct trace *trace);
double event_curve_count(const GArray *curve, struct span span);

/* Events per nanosecond. */
static inline double block_event_rate(const struct block_entry *block)
{
    return (double)block->steps / (double)MAX(block->span.end_ns - block->span.start_ns, 1);
}

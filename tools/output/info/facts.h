/* Facts about a trace that `dwell info` gives both to people and to programs. */
#pragma once

#include "trace/trace.h"

/* Indexed by enum process_ending. */
extern const char *const process_ending_names[];

/* The recording options that were in force, except for the clock and the filters. */
GPtrArray *info_list_options(const struct trace *trace);
uint64_t info_count_calls(const struct process *process);

/* Loads the records of a process: its description, modules, regions, pauses and blocks. */
#pragma once

#include "trace/records.h"
#include "trace/trace.h"

/* Loads the rest of `records`, which are from `file`. Damage becomes a problem of the trace. With
 * `may_be_torn`, the process may have stopped in mid-write, so a partial last record is not
 * damage. */
void process_records_load(struct trace *trace, struct process *process, struct records *records,
                          const char *file, bool may_be_torn);
/* Returns false if the times are damaged. */
bool process_add_pause(struct process *process, uint64_t start_ns, uint64_t end_ns);

/* What a process that ran under --keep-last still has to show. */
#pragma once

#include "trace/trace.h"

/* Settles process->kept_from_ns, and counts only the calls from then on. Its blocks must be loaded,
 * and its times still on its own clock. */
void kept_settle(struct trace *trace, struct process *process);

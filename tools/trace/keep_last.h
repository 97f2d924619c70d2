/* Chooses where the trace of a process that ran under --keep-last begins.
 *
 * Every thread is complete from the end of the last block that was dropped, so that is the usual
 * start. But many busy threads save their blocks far out of order, and then few calls may lie after
 * that moment. In that case the start is moved earlier, although some threads lack part of the
 * time. */
#pragma once

#include "trace/trace.h"

/* Adjusts process->kept_from_ns, and takes earlier calls off the threads' counts. A patched
 * process gets them in its earlier_calls. The blocks must be indexed, and the times still on the
 * process's own clock. */
void keep_last_choose_start(struct trace *trace, struct process *process);

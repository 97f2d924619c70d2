/* Sorts the processes into runs, finds their parents, and moves all times onto one timeline. */
#pragma once

#include "trace/trace.h"

/* Call it once, after the last process is loaded. */
void timeline_place_processes(struct trace *trace);
void run_destroy(void *run);

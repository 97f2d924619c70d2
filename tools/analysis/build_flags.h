/* Reads the compiler flags that left functions of a trace's modules without hooks. */
#pragma once

#include "symbols/hook_flags.h"
#include "trace/trace.h"

/* Reads the instrumented modules that match `modules`, or all if that is NULL. Adds a warning to
 * the trace for each module whose debug data does not hold its flags. */
struct hook_flags *build_flags_read(struct trace *trace, char **modules);

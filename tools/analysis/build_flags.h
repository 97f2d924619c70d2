/* What the builds of a trace's modules left without hooks. */
#pragma once

#include "symbols/hook_flags.h"
#include "trace/trace.h"

/* Of the instrumented modules that match `modules`, or of all if that is NULL. The trace gets a
 * warning for each that does not say. */
struct hook_flags *build_flags_read(struct trace *trace, char **modules);

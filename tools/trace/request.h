/* Asks the running processes of a trace to pause or resume, by writing to the header of each
 * process file, which the process has mapped. */
#pragma once

#include "trace/trace.h"

/* Asks every running process, or only `pid` if that is not 0, and waits a few seconds for the
 * answers. Returns how many were asked. If none was, or one did not answer, returns 0 with an
 * error. */
int trace_send_request(const struct trace *trace, enum dwell_request request, uint32_t pid,
                       GError **error);

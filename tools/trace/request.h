/* Asks the running processes of a trace to pause or resume, through the header that each maps. */
#pragma once

#include "trace/trace.h"

/* Asks all of them, or if `pid` is not 0 that one, and waits a moment for their answers. Returns
 * how many were asked. It is an error if none was, or if one did not answer. */
int trace_send_request(const struct trace *trace, enum dwell_request request, uint32_t pid,
                       GError **error);

/* Serves the page, and answers its requests from the trace. data.js describes the answers.
 *
 *     /                                   the page, with the whole trace's data
 *     /data?from=NS&to=NS                 the data of a range
 *     /data?last=NS                       the same for the end of a running recording
 *     /source?name=&module=&symbol=&file=&from=&to=
 *                                         a function's source, with its time by line
 *
 * `file` only tells namesakes apart. No path from a request is ever opened. */
#pragma once

#include "trace/query.h"

struct serve_options {
    char *path; /* Of the trace. */
    struct query *query;
    int port;
    char **source_maps;
};

/* Takes `trace`, prints the address on stdout, and returns only if it fails. */
void trace_server_run(struct trace *trace, const struct serve_options *options, GError **error);

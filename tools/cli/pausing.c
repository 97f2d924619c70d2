#include "cli/pausing.h"

#include "cli/reading.h"
#include "output/text.h"
#include "trace/request.h"

static int pid;

const struct cli_option pausing_options[] = {
    {"pid", 'p', OPTION_COUNT, &pid, "PID", "Ask only this process", NULL},
    {0},
};

int pausing_run(enum dwell_request request, char **arguments, GError **error)
{
    g_autoptr(Trace) trace = reading_open(arguments, NULL, error);
    int count = trace ? trace_send_request(trace, request, pid, error) : 0;
    g_autofree char *processes = text_quantity(count, "process", "processes");

    if (count == 0)
        return STATUS_FAILED;
    cli_say("%s recording in %s", request == DWELL_REQUEST_PAUSE ? "paused" : "resumed", processes);
    return STATUS_OK;
}

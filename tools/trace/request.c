#include "trace/request.h"

#include "trace/records.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { TIMEOUT_US = 3000000, POLL_US = 2000 };

static bool write_request(const struct process *process, uint32_t request)
{
    int fd = open(process->file, O_WRONLY | O_CLOEXEC);
    ssize_t written;

    if (fd < 0)
        return false;
    written = pwrite(fd, &request, sizeof request, offsetof(struct dwell_header, request));
    /* A network file system sends the write when the file is closed. */
    return close(fd) == 0 && written == sizeof request;
}

static bool has_answered(const struct process *process)
{
    struct dwell_header header;

    if (!records_read_header(process->file, &header))
        return false;
    /* The process ended without answering. Withdraw the request, which would read as damage. */
    if (header.request && header.outcome.ending)
        return write_request(process, DWELL_REQUEST_NONE);
    return header.request == DWELL_REQUEST_NONE;
}

static guint count_unanswered(const GPtrArray *processes)
{
    int64_t deadline_us = g_get_monotonic_time() + TIMEOUT_US;
    guint unanswered = 0;

    for (guint i = 0; i < processes->len; i++) {
        while (!has_answered(processes->pdata[i]) && g_get_monotonic_time() < deadline_us)
            g_usleep(POLL_US);
        unanswered += !has_answered(processes->pdata[i]);
    }
    return unanswered;
}

int trace_send_request(const struct trace *trace, enum dwell_request request, uint32_t pid,
                       GError **error)
{
    g_autoptr(GPtrArray) awaited = g_ptr_array_new();
    int asked = 0;

    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        if (process->ending != PROCESS_RUNNING || (pid != 0 && process->facts.pid != pid))
            continue;
        if (!write_request(process, request)) {
            g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                        "cannot reach process %u through %s: %s", process->facts.pid, process->file,
                        g_strerror(errno));
            return 0;
        }
        asked++;
        /* Only a process with something to record has a drain thread to answer with. */
        if (process_has_hooks(process))
            g_ptr_array_add(awaited, (void *)process);
    }

    guint unanswered = count_unanswered(awaited);

    if (asked == 0)
        g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED, "no process of this trace is running%s",
                    pid ? " with that pid" : "");
    else if (unanswered > 0)
        g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                    "%u of %d processes did not answer; they may be stopped, or on another host",
                    unanswered, asked);
    return unanswered > 0 ? 0 : asked;
}

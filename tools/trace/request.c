#include "trace/request.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PATIENCE_US = 3000000, POLL_US = 500 };

static struct dwell_header *map_header(const struct process *process, GError **error)
{
    int fd = open(process->file, O_RDWR | O_CLOEXEC);
    struct dwell_header *header =
        fd < 0 ? MAP_FAILED : mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

    if (header == MAP_FAILED)
        g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                    "cannot reach process %u through %s: %s", process->facts.pid, process->file,
                    g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return header == MAP_FAILED ? NULL : header;
}

static void unmap_header(void *header)
{
    munmap(header, sizeof(struct dwell_header));
}

static void ring(struct dwell_header *header, enum dwell_request request)
{
    __atomic_store_n(&header->request, request, __ATOMIC_RELAXED);
    /* Publishes the request. Pairs with the drain thread's acquiring read of the bell. */
    __atomic_fetch_add(&header->bell, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, &header->bell, FUTEX_WAKE, G_MAXINT, NULL, NULL, 0);
}

static bool has_answered(const struct dwell_header *header)
{
    return __atomic_load_n(&header->request, __ATOMIC_RELAXED) == DWELL_REQUEST_NONE ||
           __atomic_load_n(&header->outcome.ending, __ATOMIC_RELAXED) != DWELL_ENDING_NONE;
}

/* Only a process with something to record has a drain thread to answer with. */
static bool will_answer(const struct process *process)
{
    for (guint i = 0; i < process->mappings->len; i++) {
        if (g_array_index(process->mappings, struct mapping, i).module->is_instrumented)
            return true;
    }
    return process->threads->len > 0;
}

static guint count_silent(const GPtrArray *headers)
{
    int64_t deadline_us = g_get_monotonic_time() + PATIENCE_US;
    guint silent = 0;

    for (guint i = 0; i < headers->len; i++) {
        while (!has_answered(headers->pdata[i]) && g_get_monotonic_time() < deadline_us)
            g_usleep(POLL_US);
        silent += !has_answered(headers->pdata[i]);
    }
    return silent;
}

int trace_send_request(const struct trace *trace, enum dwell_request request, uint32_t pid,
                       GError **error)
{
    g_autoptr(GPtrArray) awaited = g_ptr_array_new_with_free_func(unmap_header);
    int asked = 0;

    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        if (process->ending != PROCESS_RUNNING || (pid != 0 && process->facts.pid != pid))
            continue;

        struct dwell_header *header = map_header(process, error);

        if (!header)
            return 0;
        ring(header, request);
        asked++;
        if (will_answer(process))
            g_ptr_array_add(awaited, header);
        else
            unmap_header(header);
    }

    guint silent = count_silent(awaited);

    if (asked == 0)
        g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED, "no process of this trace is running%s",
                    pid ? " with that pid" : "");
    else if (silent > 0)
        g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                    "%u of %d processes did not answer; they may be stopped, or on another host",
                    silent, asked);
    return silent > 0 ? 0 : asked;
}

/* The kernel's wall clocks and CPU clocks, and its count of context switches. */
#include "os/syscall.h"

#include <string.h>
#include <sys/resource.h>

INHERITED int (*os_clock_gettime)(clockid_t clock, struct timespec *time);

static uint64_t to_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

uint64_t os_clock_ns(clockid_t clock)
{
    struct timespec time = {0};

    os_clock_gettime(clock, &time);
    return to_ns(time);
}

uint32_t os_tick_ns(void)
{
    struct timespec resolution = {0};

    os_call(clock_getres, CLOCK_MONOTONIC_COARSE, &resolution);
    return (uint32_t)MAX(resolution.tv_nsec, 1);
}

clockid_t os_cpu_clock_id(uint32_t tid, enum os_cpu_clock clock)
{
    enum { PER_THREAD = 4, ID_SHIFT = 3 };

    return (clockid_t)(~tid << ID_SHIFT | PER_THREAD | clock);
}

bool os_cpu_ns(uint32_t tid, enum os_cpu_clock clock, uint64_t *ns)
{
    struct timespec time = {0};

    if (os_call(clock_gettime, os_cpu_clock_id(tid, clock), &time) < 0)
        return false;
    *ns = to_ns(time);
    return true;
}

bool os_cpu_clock_is_coarse(void)
{
    enum { TRIES = 8 };
    uint64_t last_ns, ns = 0;

    /* A precise clock advances a little between two reads, and a coarse clock not at all. A large
     * step may be a tick of either kind, so then we try again. */
    for (int i = 0; i < TRIES; i++) {
        last_ns = ns;
        if (!os_cpu_ns(0, OS_CPU_PRECISE, &ns))
            return false;
        if (i > 0 && ns - last_ns < NS_PER_MS)
            return ns == last_ns;
    }
    return true;
}

enum os_clock_source os_clock_source(void)
{
    char source[32];

    if (os_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                     sizeof source) <= 0)
        return OS_CLOCK_SOURCE_UNKNOWN;
    return strcmp(source, ARCH_CLOCK_SOURCE "\n") == 0 ? OS_CLOCK_SOURCE_COUNTER
                                                       : OS_CLOCK_SOURCE_OTHER;
}

struct os_switches os_own_switches(void)
{
    struct rusage usage = {0};

    os_call(getrusage, RUSAGE_THREAD, &usage);
    return (struct os_switches){(uint64_t)usage.ru_nvcsw, (uint64_t)usage.ru_nivcsw};
}

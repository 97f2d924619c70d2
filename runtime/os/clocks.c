#include "os/os.h"

#include <string.h>

int (*os_clock_gettime)(clockid_t clock, struct timespec *time);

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

bool os_cpu_ns(uint32_t tid, enum os_cpu_clock clock, uint64_t *ns)
{
    enum { PER_THREAD = 4, ID_SHIFT = 3 };
    struct timespec time = {0};

    if (os_call(clock_gettime, (int)(~tid << ID_SHIFT | PER_THREAD | clock), &time) < 0)
        return false;
    *ns = to_ns(time);
    return true;
}

bool os_uses_cycle_counter(void)
{
    char source[32];

    os_read_text("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                 sizeof source);
    return strcmp(source, ARCH_CLOCK_SOURCE "\n") == 0;
}

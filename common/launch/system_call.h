/* System calls for code that also runs in the traced program, whose errno must not change. */
#pragma once

#include <sys/syscall.h>

/* The runtime and the tools each define this. It returns -errno on failure. */
long dwell_system_call(long number, long a, long b, long c, long d);

#define SYSTEM_CALL(name, a, b, c, d)                                                              \
    dwell_system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d))

/* A raw system call, for this folder alone. A failure is returned as -errno. */
#pragma once

#include "os/os.h"

#include <sys/syscall.h>

/* os_call(openat, ...) */
#define os_call(...) OS_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define OS_CALL_PADDED(name, a, b, c, d, e, f, ...)                                                \
    arch_syscall(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

#include "drain/capabilities.h"

#include "drain/drain.h"

#include <linux/capability.h>

void capabilities_follow_program(void)
{
    struct __user_cap_header_struct self = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_header_struct main = {_LINUX_CAPABILITY_VERSION_3, (int)os_pid()};
    struct __user_cap_data_struct own[_LINUX_CAPABILITY_U32S_3] = {0};
    struct __user_cap_data_struct allowed[_LINUX_CAPABILITY_U32S_3] = {0};
    uint32_t excess = 0;

    if (os_call(capget, &self, own) < 0 || os_call(capget, &main, allowed) < 0)
        return;
    /* What is permitted but not effective, the program can take up again, so the drain keeps it. */
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        excess |= (own[i].permitted & ~allowed[i].permitted) |
                  (own[i].inheritable & ~allowed[i].inheritable);
        own[i].permitted &= allowed[i].permitted;
        own[i].effective &= allowed[i].permitted;
        own[i].inheritable &= allowed[i].inheritable;
    }
    if (!excess)
        return;
    drain_dismiss_helpers();
    os_call(capset, &self, own);
}

/* The runtime's memory must not use up the program's limit on locked memory. */
#include "interpose/next.h"
#include "os/mappings.h"
#include "os/os.h"

EXPORT int mlockall(int flags)
{
    int host_errno = errno, result;

    mappings_expect_lock(flags);
    result = NEXT(mlockall)(flags);
    /* The kernel counted our mappings against the limit too, so lock only the program's. */
    if (result < 0 && errno == ENOMEM && mappings_lock_program(flags)) {
        result = 0;
        errno = host_errno;
    }
    if (result == 0)
        mappings_unlock_own();
    return result;
}

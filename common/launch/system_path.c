#include "common/launch/system_path.h"

#include "common/base/pattern.h"

#include <stddef.h>

/* libc is the system's, wherever it lies. */
bool dwell_belongs_to_system(const char *path)
{
    static const char *const directories[] = {"/usr/*",   "/lib/*", "/lib32/*",
                                              "/lib64/*", "/bin/*", "/sbin/*"};
    bool is_listed = false;

    for (size_t i = 0; i < sizeof directories / sizeof *directories; i++)
        is_listed |= pattern_matches(directories[i], path);
    return (is_listed && !pattern_matches("/usr/local/*", path) &&
            !pattern_matches("/usr/src/*", path)) ||
           pattern_matches("*/libc.so.6", path);
}

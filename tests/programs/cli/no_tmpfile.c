/* Preloaded, it makes every file system look like one that has no O_TMPFILE. */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

int open64(const char *file, int oflag, ...)
{
    va_list arguments;

    va_start(arguments, oflag);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    if ((oflag & O_TMPFILE) != O_TMPFILE)
        return openat(AT_FDCWD, file, oflag, mode);
    errno = EOPNOTSUPP;
    return -1;
}

#include "process/message.h"

#include "os/os.h"

#include <stdarg.h>
#include <unistd.h>

static INHERITED struct stat original;

void message_prepare(void)
{
    os_stat_open(STDERR_FILENO, &original);
}

/* Writing must not block, or raise SIGPIPE or SIGXFSZ. */
static bool is_safe_to_write(size_t bytes)
{
    struct stat now = {0};

    return os_stat_open(STDERR_FILENO, &now) == 0 && now.st_dev == original.st_dev &&
           now.st_ino == original.st_ino && os_is_ready_for_writing(STDERR_FILENO) &&
           !(S_ISREG(now.st_mode) &&
             os_check_room(STDERR_FILENO, 0, (uint64_t)now.st_size + bytes) == -EFBIG);
}

void message_say(const char *first, ...)
{
    TEXT(line, 768);
    va_list parts;

    text_add(&line, "dwell: ");
    va_start(parts, first);
    for (const char *part = first; part; part = va_arg(parts, const char *))
        text_add(&line, part);
    va_end(parts);
    for (size_t i = 0; i < line.length; i++) {
        if ((unsigned char)line.start[i] < ' ')
            line.start[i] = '?';
    }
    line.start[line.length++] = '\n';
    if (is_safe_to_write(line.length))
        os_write(STDERR_FILENO, line.start, line.length);
}

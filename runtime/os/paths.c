/* Operations on files by name. */
#include "common/format/format.h"
#include "os/syscall.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

int os_make_empty_file(const char *path)
{
    return (int)os_call(mknodat, AT_FDCWD, path, S_IFREG | DWELL_FILE_MODE);
}

int os_make_directory(const char *path, mode_t mode)
{
    return (int)os_call(mkdirat, AT_FDCWD, path, mode);
}

int os_unlink(int directory, const char *path)
{
    return (int)os_call(unlinkat, directory, path, 0);
}

int os_rename(int from_directory, const char *from, int to_directory, const char *to)
{
    return (int)os_call(renameat, from_directory, from, to_directory, to);
}

bool os_exists(int directory, const char *path)
{
    return os_call(faccessat, directory, path, F_OK) == 0;
}

bool os_is_executable(const char *path)
{
    return os_call(faccessat, AT_FDCWD, path, X_OK) == 0;
}

int os_stat(const char *path, struct stat *status)
{
    return (int)os_call(newfstatat, AT_FDCWD, path, status, 0);
}

long os_read_link(const char *path, void *target, size_t capacity)
{
    return os_call(readlinkat, AT_FDCWD, path, target, capacity);
}

int os_set_mode(const char *path, mode_t mode)
{
    return (int)os_call(fchmodat, AT_FDCWD, path, mode);
}

int os_stat_link(const char *path, struct stat *status)
{
    return (int)os_call(newfstatat, AT_FDCWD, path, status, AT_SYMLINK_NOFOLLOW);
}

int os_set_owner(int directory, const char *path, uint32_t user)
{
    return (int)os_call(fchownat, directory, path, user, -1, AT_SYMLINK_NOFOLLOW);
}

void os_add_absolute(struct text *text, const char *path, size_t length)
{
    char *end = text->start + text->length;

    if (*path != '/' && os_call(getcwd, end, text->capacity - text->length) > 0) {
        text->length += strlen(end);
        text_add(text, "/");
        for (; length > 2 && path[0] == '.' && path[1] == '/'; length -= 2)
            path += 2;
    }
    text_add_bytes(text, path, length);
}

void os_list_directory(int directory, void (*take)(int directory, const char *name, void *data),
                       void *data)
{
    _Alignas(struct dirent64) char entries[2048] = {0};

    for (long bytes; (bytes = os_call(getdents64, directory, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < bytes;) {
            const struct dirent64 *entry = (const void *)(entries + at);

            take(directory, entry->d_name, data);
            at += entry->d_reclen;
        }
    }
}

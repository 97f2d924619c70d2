#include "common/snapshot/files.h"

#include "common/format/format.h"
#include "common/launch/disk_room.h"
#include "common/launch/system_call.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_BYTES_MAX = 4 << 20 };

int files_open(int folder, const char *name, int flags)
{
    return (int)SYSTEM_CALL(openat, folder, name, flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                            DWELL_FILE_MODE);
}

int files_create(int folder, const char *name)
{
    return files_open(folder, name, O_WRONLY | O_CREAT | O_EXCL);
}

void files_close(int fd)
{
    if (fd >= 0)
        SYSTEM_CALL(close, fd, 0, 0, 0);
}

bool files_exist(int folder, const char *name)
{
    struct stat file;

    return SYSTEM_CALL(newfstatat, folder, name, &file, AT_SYMLINK_NOFOLLOW) == 0;
}

uint64_t files_size(int fd)
{
    struct stat file = {0};

    SYSTEM_CALL(fstat, fd, &file, 0, 0);
    return S_ISREG(file.st_mode) ? (uint64_t)file.st_size : 0;
}

bool files_read(int fd, void *data, size_t bytes, uint64_t offset)
{
    return SYSTEM_CALL(pread64, fd, data, bytes, offset) == (long)bytes;
}

int files_write(int fd, const void *data, size_t bytes, uint64_t offset)
{
    long written = dwell_check_room(fd, bytes, offset + bytes);

    if (written == 0)
        written = SYSTEM_CALL(pwrite64, fd, data, bytes, offset);
    return written < 0 ? (int)written : written == (long)bytes ? 0 : -ENOSPC;
}

int files_copy(int from, uint64_t bytes, int folder, const char *name)
{
    int to = files_create(folder, name);
    int status = to < 0 ? to : dwell_check_room(to, bytes, bytes);

    for (uint64_t offset = 0; offset < bytes && status == 0;) {
        uint64_t piece = bytes - offset < COPY_BYTES_MAX ? bytes - offset : COPY_BYTES_MAX;
        long copied = SYSTEM_CALL(sendfile, to, from, &offset, piece);

        status = copied < 0 ? (int)copied : copied == 0 ? -EIO : 0;
    }
    files_close(to);
    return status;
}

int files_share(int folder, const char *name, int from, int to)
{
    if (SYSTEM_CALL(linkat, folder, name, to, name) == 0)
        return 0;
    return files_copy(from, files_size(from), to, name);
}

int files_list(int folder, int (*take)(int folder, const char *name, void *data), void *data)
{
    _Alignas(struct dirent64) char entries[4096] = {0};
    int fd = files_open(folder, ".", O_RDONLY | O_DIRECTORY), status = fd < 0 ? fd : 0;

    for (long bytes;
         status == 0 && (bytes = SYSTEM_CALL(getdents64, fd, entries, sizeof entries, 0)) > 0;) {
        for (long at = 0; at < bytes && status == 0;) {
            const struct dirent64 *entry = (const void *)(entries + at);

            status = take(folder, entry->d_name, data);
            at += entry->d_reclen;
        }
    }
    files_close(fd);
    return status;
}

int files_make_directory(int folder, const char *name)
{
    return (int)SYSTEM_CALL(mkdirat, folder, name, DWELL_DIRECTORY_MODE, 0);
}

static int remove_entry(int folder, const char *name, void *unused __attribute__((unused)))
{
    SYSTEM_CALL(unlinkat, folder, name, 0, 0);
    return 0;
}

void files_remove_directory(int folder, const char *name)
{
    int directory = files_open(folder, name, O_PATH | O_DIRECTORY);

    if (directory >= 0)
        files_list(directory, remove_entry, NULL);
    files_close(directory);
    SYSTEM_CALL(unlinkat, folder, name, AT_REMOVEDIR, 0);
}

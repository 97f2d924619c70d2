/* Operations on open files. */
#include "common/format/format.h"
#include "common/launch/disk_room.h"
#include "common/launch/untraced.h"
#include "os/syscall.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/statfs.h>

/* A copy goes in pieces, so that os_write_count() advances even on a slow disk. */
enum { COPY_BYTES_MAX = 4 << 20 };

static INHERITED _Atomic uint64_t write_count; /* Any recent value will do. */

int os_open(int directory, const char *path, int flags)
{
    return (int)os_call(openat, directory, path, flags | O_CLOEXEC, DWELL_FILE_MODE);
}

static bool writes_in_place(int fd)
{
    struct statfs disk = {0};
    int flags = 0;

    os_call(fstatfs, fd, &disk);
    switch (disk.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case TMPFS_MAGIC:
        return true;
    case OVERLAYFS_SUPER_MAGIC:
        /* overlayfs hides which file system lies under it, but only btrfs accepts this flag. On
         * btrfs a write through a mapping can fault when the disk is full, even with the flag. */
        os_call(ioctl, fd, FS_IOC_GETFLAGS, &flags);
        flags |= FS_NOCOW_FL;
        return os_call(ioctl, fd, FS_IOC_SETFLAGS, &flags) < 0;
    default:
        return false;
    }
}

int os_create_mappable(int directory, const char *name)
{
    int fd = os_open(directory, name, O_RDWR | O_CREAT | O_EXCL);

    if (fd < 0 || writes_in_place(fd))
        return fd;
    os_close(fd);
    os_call(unlinkat, directory, name, 0);
    return -EOPNOTSUPP;
}

void os_lock_for_reading(int fd)
{
    struct flock whole = {.l_type = F_RDLCK};

    os_call(fcntl, fd, F_OFD_SETLK, &whole);
}

uint64_t os_write_count(void)
{
    return atomic_load_explicit(&write_count, memory_order_relaxed);
}

void os_close(int fd)
{
    if (fd >= 0)
        os_call(close, fd);
}

long os_read_at(int fd, void *data, size_t bytes, uint64_t offset)
{
    return os_call(pread64, fd, data, bytes, offset);
}

long os_write(int fd, const void *data, size_t bytes)
{
    return os_call(write, fd, data, bytes);
}

int os_truncate(int fd, uint64_t bytes)
{
    return (int)os_call(ftruncate, fd, bytes);
}

int os_stat_open(int fd, struct stat *status)
{
    return (int)os_call(fstat, fd, status);
}

int os_set_mode_open(int fd, mode_t mode)
{
    return (int)os_call(fchmod, fd, mode);
}

bool os_lock_file(int fd, bool waits)
{
    return os_call(flock, fd, LOCK_EX | (waits ? 0 : LOCK_NB)) == 0;
}

int os_make_pipe(void *two_fds)
{
    return (int)os_call(pipe2, two_fds, O_CLOEXEC);
}

bool os_is_ready_for_writing(int fd)
{
    struct pollfd poll = {fd, POLLOUT, 0};

    return os_call(ppoll, &poll, 1, &(struct timespec){0}) == 1 && poll.revents == POLLOUT;
}

long dwell_system_call(long number, long a, long b, long c, long d)
{
    long result = arch_syscall(number, a, b, c, d, 0, 0);

    /* An exit may be waiting for a long copy into a snapshot. */
    if (number == SYS_sendfile)
        atomic_fetch_add_explicit(&write_count, 1, memory_order_relaxed);
    return result;
}

int os_write_at(int fd, const void *data, size_t bytes, uint64_t offset)
{
    for (size_t done = 0; done < bytes;) {
        long written =
            os_call(pwrite64, fd, (const char *)data + done, bytes - done, offset + done);

        atomic_fetch_add_explicit(&write_count, 1, memory_order_relaxed);
        if (written <= 0 && written != -EINTR)
            return written ? (int)written : -EIO;
        done += (size_t)MAX(written, 0);
    }
    return 0;
}

long os_read_text(const char *path, char *text, size_t capacity)
{
    int fd = os_open(AT_FDCWD, path, O_RDONLY);
    long length = fd < 0 ? fd : os_call(read, fd, text, capacity - 1);

    os_close(fd);
    text[MAX(length, 0)] = '\0';
    return length;
}

int os_reserve(int fd, uint64_t offset, uint64_t bytes)
{
    static INHERITED char zeros[1 << 16];
    int status = (int)os_call(fallocate, fd, 0, offset, bytes);

    if (status != -EOPNOTSUPP)
        return status;
    status = 0;
    for (uint64_t done = 0; done < bytes && status == 0; done += sizeof zeros)
        status = os_write_at(fd, zeros, MIN(bytes - done, sizeof zeros), offset + done);
    return status;
}

int os_copy(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t bytes)
{
    while (bytes > 0) {
        uint64_t piece = MIN(bytes, COPY_BYTES_MAX);
        long copied = os_call(copy_file_range, from, &from_offset, to, &to_offset, piece);

        /* copy_file_range() works only within one file system. */
        if (copied < 0 && os_call(lseek, to, to_offset, SEEK_SET) >= 0) {
            copied = os_call(sendfile, to, from, &from_offset, piece);
            to_offset += (uint64_t)MAX(copied, 0);
        }
        atomic_fetch_add_explicit(&write_count, 1, memory_order_relaxed);
        if (copied <= 0)
            return copied ? (int)copied : -EIO;
        bytes -= (uint64_t)copied;
    }
    return 0;
}

int os_check_room(int fd, uint64_t bytes, uint64_t file_bytes)
{
    return dwell_check_room(fd, bytes, file_bytes);
}

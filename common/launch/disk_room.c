#include "common/launch/disk_room.h"

#include "common/launch/system_call.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/statfs.h>

/* A trace leaves this share of the disk free for others, up to the limit. */
enum { RESERVE_DIVISOR = 20, RESERVE_BYTES_MAX = 128 << 20 };

int dwell_check_room(int fd, uint64_t bytes, uint64_t file_bytes)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    struct statfs disk = {0};
    uint64_t reserve_bytes;

    SYSTEM_CALL(prlimit64, 0, RLIMIT_FSIZE, 0, &limit);
    if (file_bytes > limit.rlim_cur)
        return -EFBIG;
    if (SYSTEM_CALL(fstatfs, fd, &disk, 0, 0) < 0 || disk.f_blocks == 0)
        return 0;
    reserve_bytes = disk.f_blocks * (uint64_t)disk.f_bsize / RESERVE_DIVISOR;
    if (reserve_bytes > RESERVE_BYTES_MAX)
        reserve_bytes = RESERVE_BYTES_MAX;
    return disk.f_bavail * (uint64_t)disk.f_bsize < reserve_bytes + bytes ? -ENOSPC : 0;
}

#include "store/orphans.h"

#include "common/format/ring.h"
#include "common/format/shared_memory.h"
#include "os/credentials.h"

#include <string.h>

enum {
    PERIOD_S = 10,
    /* How long a ring file stays when its trace is missing. The trace may only have been moved, and
     * a reader of it would still find the rings. */
    UNCLAIMED_LIFETIME_S = 3600,
    /* Such a file is given this mode, so that its change time tells when the trace was first
     * missed. */
    UNCLAIMED_MODE = 0400,
};

static int copy_used_chunks(int from, uint64_t bytes, int to)
{
    int status = os_copy(from, 0, to, 0, sizeof(struct dwell_rings_head));
    uint64_t end = DWELL_CHUNK_BYTES;

    for (uint64_t at = end; at + DWELL_CHUNK_BYTES <= bytes && status == 0;
         at += DWELL_CHUNK_BYTES) {
        uint32_t thread = 0;

        os_read_at(from, &thread, sizeof thread, at);
        if (thread == 0)
            continue;
        status = os_check_room(to, DWELL_CHUNK_BYTES, end + DWELL_CHUNK_BYTES);
        if (status == 0)
            status = os_copy(from, at, to, end, DWELL_CHUNK_BYTES);
        end += DWELL_CHUNK_BYTES;
    }
    return status;
}

static const char *sibling(struct text *path, const char *process_path, const char *suffix)
{
    path->length = 0;
    text_add_bytes(path, process_path, strlen(process_path) - strlen(DWELL_PROCESS_SUFFIX));
    text_add(path, suffix);
    return path->start;
}

static bool copy_to_trace(int fd, uint64_t bytes)
{
    static INHERITED struct dwell_rings_head head;
    TEXT(partial, PATH_MAX);
    TEXT(path, PATH_MAX);
    int copy, status;

    if (os_read_at(fd, &head, sizeof head - 1, 0) != sizeof head - 1 ||
        strlen(head.process_path) < strlen(DWELL_PROCESS_SUFFIX) ||
        !os_exists(AT_FDCWD, head.process_path))
        return false;
    sibling(&partial, head.process_path, DWELL_PARTIAL_SUFFIX);
    copy = os_open(AT_FDCWD, partial.start, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
    if (copy < 0)
        return false;
    status = os_check_room(copy, sizeof head, sizeof head);
    if (status == 0)
        status = copy_used_chunks(fd, bytes, copy);
    os_close(copy);
    if (status == 0)
        status = os_rename(AT_FDCWD, partial.start, AT_FDCWD,
                           sibling(&path, head.process_path, DWELL_RESCUED_SUFFIX));
    os_unlink(AT_FDCWD,
              status ? partial.start : sibling(&path, head.process_path, DWELL_RECENT_SUFFIX));
    return status == 0;
}

static void rescue_or_expire(int directory, const char *name)
{
    int fd = os_open(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    struct stat file = {0};

    /* Only our own user's files are taken, since a path in another user's file must not decide
     * where we write. A ring file that can be locked has lost its process. An empty file is a
     * marker, or a ring file that is just being made and is not locked yet. */
    if (fd >= 0 && os_stat_open(fd, &file) == 0 && S_ISREG(file.st_mode) &&
        file.st_uid == os_user() && (file.st_size == 0 || os_lock_file(fd, false))) {
        bool is_unclaimed = file.st_size == 0 || (file.st_mode & ALLPERMS) == UNCLAIMED_MODE;
        int64_t age_s = (int64_t)(os_clock_ns(CLOCK_REALTIME) / NS_PER_S) - file.st_ctim.tv_sec;

        if ((file.st_size > 0 && copy_to_trace(fd, (uint64_t)file.st_size)) ||
            (is_unclaimed && age_s > UNCLAIMED_LIFETIME_S))
            os_unlink(directory, name);
        else if (!is_unclaimed)
            os_set_mode_open(fd, UNCLAIMED_MODE);
    }
    os_close(fd);
}

/* The whole name is checked, because the program may have its own files in shared memory. */
static bool is_ours(const char *name)
{
    static const char *const suffixes[] = {DWELL_RINGS_SUFFIX, DWELL_LOST_SUFFIX,
                                           DWELL_ENDING_SUFFIX};
    const char *start = name + strlen(DWELL_SHARED_PREFIX), *end = start;

    if (strncmp(name, DWELL_SHARED_PREFIX, strlen(DWELL_SHARED_PREFIX)) != 0)
        return false;
    while (*end && strchr("0123456789abcdef-", *end))
        end++;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (end - start >= 16 && strcmp(end, suffixes[i]) == 0)
            return true;
    }
    return false;
}

static void take_entry(int directory, const char *name, void *count)
{
    if (is_ours(name)) {
        rescue_or_expire(directory, name);
        ++*(uint64_t *)count;
    }
}

uint64_t orphans_rescue(void)
{
    int directory = os_open(AT_FDCWD, DWELL_SHARED_DIRECTORY, O_RDONLY | O_DIRECTORY);
    uint64_t count = 0;

    os_list_directory(directory, take_entry, &count);
    os_close(directory);
    /* Every recording process scans the directory, so each scans less often when there are many
     * files. */
    return (PERIOD_S + count) * NS_PER_S;
}

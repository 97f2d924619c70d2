/* A running process moves events from its rings into blocks, and updates its header before it
 * deletes a blocks file. So the rings are copied first, then the blocks files are opened, and the
 * header is read last. In that order no event is missed. Counters are read after all of these, so
 * that no call is counted twice. */
#include "common/snapshot/process.h"

#include "common/base/text.h"
#include "common/format/checksum.h"
#include "common/format/segment.h"
#include "common/format/shared_memory.h"
#include "common/launch/disk_room.h"
#include "common/launch/system_call.h"
#include "common/snapshot/chunks.h"
#include "common/snapshot/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum { NAME_BYTES = 96, TRIES = 100 };
#define HEARTBEAT_AGE_NS_MAX INT64_C(2000000000)

/* Where chunks may be. Of two copies of a chunk a reader uses the first, so the oldest is last. */
enum source { IN_TRACE, IN_SHARED_MEMORY, RESCUED, RECENT, SOURCES };

struct copy {
    struct dwell_snapshot_job *job;
    const char *stem;
    int file, sources[SOURCES];
    struct dwell_header header;
    int rings;
    uint64_t rings_bytes;
    /* Newest first. */
    struct segment {
        int folder, fd;
        uint64_t bytes;
    } segments[DWELL_SEGMENTS_MAX];
    uint32_t segment_count, segment_end;
    union {
        struct dwell_chunk chunk;
        struct dwell_counter counters[2 * DWELL_CHUNK_COUNTERS];
    };
};

static const char *name_of(char name[NAME_BYTES], const char *stem, const char *suffix)
{
    struct text text = text_over(name, NAME_BYTES);

    text_add_all(&text, stem, suffix, NULL);
    return name;
}

/* A process that has changed user has files in two folders. `folder` may be NULL. */
static int open_anywhere(const struct dwell_snapshot_job *job, const char *name, int flags,
                         int *folder)
{
    int fd = -ENOENT;

    for (unsigned i = 0; i < job->folder_count && fd == -ENOENT; i++) {
        fd = files_open(job->folders[i], name, flags);
        if (folder)
            *folder = job->folders[i];
    }
    return fd;
}

static int open_own(const struct dwell_snapshot_job *job, const char *stem, const char *suffix,
                    int flags)
{
    char name[NAME_BYTES];

    return open_anywhere(job, name_of(name, stem, suffix), flags, NULL);
}

static bool is_locked(int file)
{
    struct flock lock = {.l_type = F_WRLCK};

    return SYSTEM_CALL(fcntl, file, F_OFD_GETLK, &lock, 0) == 0 && lock.l_type != F_UNLCK;
}

/* A process without a drain may have lost its lock, and a lock may not show on another machine. */
static bool is_running(const struct dwell_snapshot_job *job, int file,
                       const struct dwell_header *header)
{
    struct {
        struct dwell_record record;
        struct dwell_process facts;
    } first = {0};
    struct dwell_instance instance = {0};

    files_read(file, &first, sizeof first, sizeof *header);
    files_read(file, &instance, sizeof instance,
               sizeof *header + 2 * sizeof first.record + first.record.head_bytes);

    bool is_here = instance.boot == job->boot && first.facts.pid_namespace == job->pid_namespace;
    uint64_t beat_ns = header->outcome.end_ns + (uint64_t)first.facts.realtime_offset_ns;

    if (header->outcome.ending ||
        (is_here && SYSTEM_CALL(tgkill, first.facts.pid, first.facts.pid, 0, 0) == -ESRCH))
        return false;
    return is_locked(file) || !header->rings_in_use ||
           (!is_here &&
            (int64_t)((uint64_t)job->note.realtime_ns - beat_ns) < HEARTBEAT_AGE_NS_MAX);
}

/* Changes the request in the header, if it is `from`. Returns whether it was. */
static bool change_request(const struct dwell_snapshot_job *job, const char *stem, uint32_t from,
                           uint32_t to)
{
    int file = open_own(job, stem, DWELL_PROCESS_SUFFIX, O_RDWR);
    struct dwell_header header = {0};
    bool is_found = files_read(file, &header, sizeof header, 0) && header.request == from &&
                    header.magic == DWELL_PROCESS_MAGIC && header.version == DWELL_FORMAT_VERSION;

    if (is_found && from != to &&
        (to == DWELL_REQUEST_NONE || (header.rings_in_use && is_running(job, file, &header))))
        SYSTEM_CALL(pwrite64, file, &to, sizeof to, offsetof(struct dwell_header, request));
    files_close(file);
    return is_found;
}

int process_ask(struct dwell_snapshot_job *job, const char *stem)
{
    change_request(job, stem, DWELL_REQUEST_NONE, DWELL_REQUEST_UPDATE);
    return 0;
}

int process_is_asked(struct dwell_snapshot_job *job, const char *stem)
{
    return change_request(job, stem, DWELL_REQUEST_UPDATE, DWELL_REQUEST_UPDATE);
}

int process_withdraw(struct dwell_snapshot_job *job, const char *stem)
{
    change_request(job, stem, DWELL_REQUEST_UPDATE, DWELL_REQUEST_NONE);
    return 0;
}

/* Anyone can create a file in shared memory, so it must belong to the owner of the process file or
 * to this user. */
static int open_shared_rings(const struct copy *copy)
{
    struct stat shared = {0}, process = {0};
    TEXT(path, NAME_BYTES);
    int fd;

    text_add_all(&path, DWELL_SHARED_DIRECTORY "/" DWELL_SHARED_PREFIX, copy->stem,
                 DWELL_RINGS_SUFFIX, NULL);
    fd = files_open(AT_FDCWD, path.start, O_RDONLY);
    SYSTEM_CALL(fstat, fd, &shared, 0, 0);
    SYSTEM_CALL(fstat, copy->file, &process, 0, 0);
    if (shared.st_uid == process.st_uid || shared.st_uid == SYSTEM_CALL(geteuid, 0, 0, 0, 0))
        return fd;
    files_close(fd);
    return -EPERM;
}

static int add_chunk(struct copy *copy, const struct dwell_chunk_header *header, const void *slots,
                     size_t bytes)
{
    uint64_t offset = copy->rings_bytes;
    int status = files_write(copy->rings, header, sizeof *header, offset);

    copy->rings_bytes += DWELL_CHUNK_BYTES;
    return status ? status : files_write(copy->rings, slots, bytes, offset + sizeof *header);
}

static int copy_chunk(struct copy *copy, int source, uint64_t offset, bool wants_counters)
{
    static const struct dwell_chunk_header counters = {.thread = DWELL_COUNTER_CHUNK};
    int slots;

    if ((dwell_read_chunk_thread(source, offset) == DWELL_COUNTER_CHUNK) != wants_counters)
        return 0;
    if (wants_counters)
        return add_chunk(copy, &counters, copy->counters,
                         dwell_read_counters(source, offset, copy->counters) *
                             sizeof *copy->counters);
    slots = dwell_read_chunk(source, offset, &copy->chunk);
    if (slots < 0 || copy->chunk.header.thread == DWELL_COUNTER_CHUNK)
        return 0;
    return add_chunk(copy, &copy->chunk.header, copy->chunk.slots,
                     (size_t)slots * sizeof *copy->chunk.slots);
}

static int copy_chunks(struct copy *copy, bool wants_counters)
{
    int status = 0;

    for (const int *source = copy->sources; source < copy->sources + SOURCES; source++) {
        uint64_t bytes = files_size(*source);

        for (uint64_t offset = 0; offset < bytes && status == 0; offset += DWELL_CHUNK_BYTES)
            status = copy_chunk(copy, *source, offset, wants_counters);
    }
    return status;
}

static int note_segment(int folder __attribute__((unused)), const char *name, void *data)
{
    struct copy *copy = data;
    uint32_t number = 0;

    if (strncmp(name, copy->stem, DWELL_STEM_BYTES) != 0 || name[DWELL_STEM_BYTES] != '-' ||
        !text_ends_with(name, DWELL_BLOCKS_SUFFIX))
        return 0;
    for (name += DWELL_STEM_BYTES + 1; *name != '.'; name++)
        number = number << 4 | (uint32_t)(*name <= '9' ? *name - '0' : *name - 'a' + 10);
    if (number >= copy->segment_end)
        copy->segment_end = number + 1;
    return 0;
}

/* Opens the blocks files newest first, so that those which are found have no gap between them. */
static int open_segments(struct copy *copy)
{
    const struct dwell_snapshot_job *job = copy->job;

    for (unsigned i = 0; i < job->folder_count; i++)
        files_list(job->folders[i], note_segment, copy);
    for (; copy->segment_count < copy->segment_end && copy->segment_count < DWELL_SEGMENTS_MAX;
         copy->segment_count++) {
        struct segment *segment = &copy->segments[copy->segment_count];
        char name[DWELL_SEGMENT_NAME_BYTES];

        dwell_segment_name(name, copy->stem, copy->segment_end - 1 - copy->segment_count);
        segment->fd = open_anywhere(job, name, O_RDONLY, &segment->folder);
        if (segment->fd < 0)
            return segment->fd == -ENOENT ? 0 : segment->fd;
        segment->bytes = files_size(segment->fd);
    }
    return 0;
}

/* A process that fills its limit very fast can delete every file that has just been listed. */
static int open_segments_in_time(struct copy *copy)
{
    for (int tries = 0; tries < TRIES; tries++) {
        int status = open_segments(copy);

        if (status < 0 || copy->segment_count > 0 || copy->segment_end == 0)
            return status;
    }
    return -EAGAIN;
}

static int save_segments(struct copy *copy)
{
    struct dwell_snapshot_job *job = copy->job;
    int status = 0;

    copy->header.outcome.blocks_bytes = 0;
    for (uint32_t i = 0; i < copy->segment_count && status == 0; i++) {
        const struct segment *segment = &copy->segments[i];
        char name[DWELL_SEGMENT_NAME_BYTES];

        dwell_segment_name(name, copy->stem, copy->segment_end - 1 - i);
        copy->header.outcome.blocks_bytes += segment->bytes;
        /* A link takes no room now, but the recording can no longer free the file's. */
        job->shared_bytes += segment->bytes;
        status = dwell_check_room(job->to, job->shared_bytes, 0);
        /* The newest is still being appended to. */
        if (status == 0)
            status = i == 0 ? files_copy(segment->fd, segment->bytes, job->to, name)
                            : files_share(segment->folder, name, segment->fd, job->to);
    }
    return status;
}

/* Gives the copy of the process file a header that describes the snapshot. */
static int save_process_file(struct copy *copy, bool was_running)
{
    struct dwell_header *header = &copy->header;
    uint32_t found = (copy->sources[IN_TRACE] >= 0 ? DWELL_RINGS_IN_TRACE : 0) |
                     (copy->sources[IN_SHARED_MEMORY] >= 0 || copy->sources[RESCUED] >= 0
                          ? DWELL_RINGS_IN_SHARED_MEMORY
                          : 0);
    char name[NAME_BYTES];
    int status, fd;

    if (was_running)
        header->outcome.ending = DWELL_ENDING_SNAPSHOT;
    /* Only a process that has died is short of the events in rings that are out of reach. */
    header->rings_in_use =
        DWELL_RINGS_IN_TRACE | (header->outcome.ending ? 0 : header->rings_in_use & ~found);
    header->request = DWELL_REQUEST_NONE;
    if (header->outcome.ending)
        header->outcome_checksum = dwell_checksum(0, &header->outcome, sizeof header->outcome);
    name_of(name, copy->stem, DWELL_PROCESS_SUFFIX);
    status = files_copy(copy->file, header->outcome.file_bytes, copy->job->to, name);
    fd = status < 0 ? status : files_open(copy->job->to, name, O_WRONLY);
    status = fd < 0 ? fd : files_write(fd, header, sizeof *header, 0);
    files_close(fd);
    return status;
}

static int copy_in_order(struct copy *copy)
{
    int status = copy_chunks(copy, false);
    bool was_running;

    if (status < 0 || (status = open_segments_in_time(copy)) < 0)
        return status;
    files_read(copy->file, &copy->header, sizeof copy->header, 0);
    copy->header.outcome.file_bytes = files_size(copy->file);
    was_running = is_running(copy->job, copy->file, &copy->header);
    copy->job->running_processes += was_running;
    if ((status = copy_chunks(copy, true)) < 0 ||
        (status = dwell_check_room(copy->rings, 0, copy->rings_bytes)) < 0 ||
        (status = (int)SYSTEM_CALL(ftruncate, copy->rings, copy->rings_bytes, 0, 0)) < 0 ||
        (status = save_segments(copy)) < 0)
        return status;
    return save_process_file(copy, was_running);
}

static int copy_changing_files(struct dwell_snapshot_job *job, const char *stem, int file)
{
    struct copy copy = {.job = job, .stem = stem, .file = file, .rings_bytes = DWELL_CHUNK_BYTES};
    char name[NAME_BYTES];
    int status;

    copy.sources[IN_TRACE] = open_own(job, stem, DWELL_RINGS_SUFFIX, O_RDONLY);
    copy.sources[IN_SHARED_MEMORY] = open_shared_rings(&copy);
    copy.sources[RESCUED] = open_own(job, stem, DWELL_RESCUED_SUFFIX, O_RDONLY);
    copy.sources[RECENT] = open_own(job, stem, DWELL_RECENT_SUFFIX, O_RDONLY);
    copy.rings = files_create(job->to, name_of(name, stem, DWELL_RINGS_SUFFIX));
    status = copy.rings < 0 ? copy.rings : copy_in_order(&copy);
    files_close(copy.rings);
    for (size_t i = 0; i < SOURCES; i++)
        files_close(copy.sources[i]);
    for (uint32_t i = 0; i < copy.segment_count; i++)
        files_close(copy.segments[i].fd);
    return status;
}

/* The trace's own list may name processes that have started since the directory was read. */
static int add_to_list(const struct dwell_snapshot_job *job, const char *stem)
{
    char line[NAME_BYTES];
    TEXT(name, NAME_BYTES);
    int fd, status;

    text_add_bytes(&name, stem, DWELL_RUN_BYTES);
    text_add(&name, DWELL_LIST_SUFFIX);
    fd = files_open(job->to, name.start, O_WRONLY | O_CREAT);
    status = fd < 0
                 ? fd
                 : files_write(fd, name_of(line, stem, "\n"), DWELL_STEM_BYTES + 1, files_size(fd));
    files_close(fd);
    return status;
}

int process_copy(struct dwell_snapshot_job *job, const char *stem)
{
    int file = open_own(job, stem, DWELL_PROCESS_SUFFIX, O_RDONLY), status = file < 0 ? file : 0;
    struct dwell_header header = {0};
    char name[NAME_BYTES];

    /* A process that is just starting has an empty file. */
    if (files_read(file, &header, sizeof header, 0)) {
        bool is_own_format =
            header.magic == DWELL_PROCESS_MAGIC && header.version == DWELL_FORMAT_VERSION;

        /* A process whose exec() fails takes its ending back, but it still holds its lock. */
        if (is_own_format && (!header.outcome.ending || header.rings_in_use || is_locked(file)))
            status = copy_changing_files(job, stem, file);
        else
            status = files_copy(file, files_size(file), job->to,
                                name_of(name, stem, DWELL_PROCESS_SUFFIX));
        status = status < 0 ? status : add_to_list(job, stem);
        job->processes++;
    }
    files_close(file);
    return status;
}

bool process_lacks_blocks(const struct dwell_snapshot_job *job, const char *stem)
{
    char name[NAME_BYTES];

    return files_exist(job->to, name_of(name, stem, DWELL_PROCESS_SUFFIX)) &&
           !files_exist(job->to, name_of(name, stem, DWELL_RINGS_SUFFIX));
}

#include "common/snapshot/snapshot.h"

#include "common/base/text.h"
#include "common/format/checksum.h"
#include "common/launch/system_call.h"
#include "common/launch/untraced.h"
#include "common/snapshot/files.h"
#include "common/snapshot/process.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>

/* A drain answers within a tenth of a second. A process that does not is stopped, and then its
 * files stand still anyway. */
enum { ANSWER_LOOKS = 50, LOOK_PERIOD_NS = 10000000, NS_PER_S = 1000000000 };

static int add_user_folder(int trace, const char *name, void *data)
{
    struct dwell_snapshot_job *job = data;
    int folder;

    if (strncmp(name, DWELL_USER_PREFIX, strlen(DWELL_USER_PREFIX)) == 0 &&
        job->folder_count < DWELL_SNAPSHOT_FOLDERS_MAX &&
        (folder = files_open(trace, name, O_RDONLY | O_DIRECTORY)) >= 0)
        job->folders[job->folder_count++] = folder;
    return 0;
}

void dwell_snapshot_open(struct dwell_snapshot_job *job, int trace)
{
    TEXT(own, 32);

    job->folders[0] = trace;
    job->folder_count = 1;
    /* After a change of user, a process may search the trace directory but not list it. */
    if (files_list(trace, add_user_folder, job) == -EACCES) {
        text_add(&own, DWELL_USER_PREFIX);
        text_add_decimal(&own, (uint64_t)SYSTEM_CALL(geteuid, 0, 0, 0, 0));
        add_user_folder(trace, own.start, job);
    }
}

void dwell_snapshot_close(struct dwell_snapshot_job *job)
{
    for (; job->folder_count > 0; job->folder_count--)
        files_close(job->folders[job->folder_count - 1]);
}

static int list_trace(struct dwell_snapshot_job *job,
                      int (*take)(int folder, const char *name, void *data), void *data)
{
    int status = 0;

    for (unsigned i = 0; i < job->folder_count && status == 0; i++) {
        status = files_list(job->folders[i], take, data);
        if (i == 0 && status == -EACCES && job->folder_count > 1)
            status = 0;
    }
    return status;
}

static bool is_of_wanted_run(const struct dwell_snapshot_job *job, const char *name)
{
    return !*job->note.stem || strncmp(name, job->note.stem, DWELL_RUN_BYTES) == 0;
}

struct pass {
    struct dwell_snapshot_job *job;
    int (*work)(struct dwell_snapshot_job *job, const char *stem);
};

static int take_process(int folder __attribute__((unused)), const char *name, void *data)
{
    const struct pass *pass = data;
    TEXT(stem, DWELL_STEM_BYTES + 1);

    text_add(&stem, name);
    if (!is_of_wanted_run(pass->job, name) || strcmp(stem.start, pass->job->note.stem) == 0 ||
        strcmp(name + stem.length, DWELL_PROCESS_SUFFIX) != 0)
        return 0;
    return pass->work(pass->job, stem.start);
}

/* Leaves out the process that is taking the snapshot. */
static int for_each_process(struct dwell_snapshot_job *job,
                            int (*work)(struct dwell_snapshot_job *job, const char *stem))
{
    return list_trace(job, take_process, &(struct pass){job, work});
}

static void ask_for_updates(struct dwell_snapshot_job *job)
{
    for_each_process(job, process_ask);
    for (int looks = 0; for_each_process(job, process_is_asked) > 0; looks++) {
        if (looks == ANSWER_LOOKS) {
            for_each_process(job, process_withdraw);
            return;
        }
        SYSTEM_CALL(clock_nanosleep, CLOCK_MONOTONIC, 0, (&(struct timespec){0, LOOK_PERIOD_NS}),
                    0);
    }
}

static bool is_to_be_shared(const struct dwell_snapshot_job *job, const char *name)
{
    static const char *const notes[] = {DWELL_EXITED_SUFFIX, DWELL_KILLED_SUFFIX, DWELL_LOST_SUFFIX,
                                        DWELL_UNTRACED_SUFFIX};
    TEXT(stem, DWELL_STEM_BYTES + 1);

    text_add(&stem, name);
    if (text_ends_with(name, DWELL_BLOCKS_SUFFIX))
        return process_lacks_blocks(job, stem.start);
    for (size_t i = 0; i < sizeof notes / sizeof *notes; i++) {
        if (text_ends_with(name, notes[i]))
            return is_of_wanted_run(job, name);
    }
    return text_ends_with(name, DWELL_IMAGE_SUFFIX);
}

static int share_file(int folder, const char *name, void *data)
{
    const struct dwell_snapshot_job *job = data;
    int fd, status;

    if (!is_to_be_shared(job, name) || files_exist(job->to, name))
        return 0;
    fd = files_open(folder, name, O_RDONLY);
    status = fd < 0 ? fd : files_share(folder, name, fd, job->to);
    files_close(fd);
    return status == -ENOENT ? 0 : status;
}

static int add_file(const struct dwell_snapshot_job *job, const char *name, const void *data,
                    size_t bytes)
{
    int fd = files_create(job->to, name);
    int status = fd < 0 ? fd : files_write(fd, data, bytes, 0);

    files_close(fd);
    return status;
}

uint64_t dwell_snapshot_checksum(const struct dwell_snapshot *note)
{
    return dwell_checksum(0, &note->run, sizeof *note - offsetof(struct dwell_snapshot, run));
}

static void note_time(struct dwell_snapshot *note)
{
    struct timespec now = {0};

    SYSTEM_CALL(clock_gettime, CLOCK_REALTIME, &now, 0, 0);
    note->realtime_ns = now.tv_sec * NS_PER_S + now.tv_nsec;
    note->checksum = dwell_snapshot_checksum(note);
}

/* Images come after the processes, so that every block has those that it needs. */
static int fill(struct dwell_snapshot_job *job)
{
    int status = *job->note.stem ? process_copy(job, job->note.stem) : 0;

    if (status < 0)
        return status;
    ask_for_updates(job);
    if ((status = for_each_process(job, process_copy)) < 0 ||
        (status = list_trace(job, share_file, job)) < 0 ||
        (status = add_file(job, DWELL_SNAPSHOT_NAME, &job->note, sizeof job->note)) < 0)
        return status;
    return add_file(job, DWELL_MARKER_NAME, "", 0);
}

int dwell_snapshot_take(struct dwell_snapshot_job *job, int folder, const char *name)
{
    int status;

    note_time(&job->note);
    job->to = files_open(folder, name, O_RDONLY | O_DIRECTORY);
    status = job->to < 0 ? job->to : fill(job);
    files_close(job->to);
    if (status < 0)
        files_remove_directory(folder, name);
    return status;
}

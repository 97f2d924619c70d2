#include "launch/claim.h"

#include "cli/messages.h"
#include "common/base/text.h"
#include "common/format/format.h"
#include "common/launch/job.h"
#include "common/snapshot/files.h"
#include "trace/directory.h"
#include "trace/liveness.h"
#include "trace/ring_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SPARE_DESCRIPTORS = 5 };

/* Returns -1 if the lock file cannot be created. No lock is needed then, since a trace in that
 * directory cannot be moved either. */
static int take_lock(const char *path)
{
    for (;;) {
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        struct stat held, named;

        if (fd < 0 || flock(fd, LOCK_EX) < 0 || fstat(fd, &held) < 0)
            return fd;
        /* The last holder removes the lock file, so the one that we locked may be gone. Then try
         * again. */
        if (stat(path, &named) == 0 && named.st_ino == held.st_ino)
            return fd;
        close(fd);
    }
}

/* Whether another `record` is using the trace. It holds a lock on the marker, even between its
 * runs, when no traced process is alive. */
static bool has_launcher(const char *directory)
{
    g_autofree char *marker = g_build_filename(directory, DWELL_MARKER_NAME, NULL);
    int fd = open(marker, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    bool is_locked = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;

    if (fd >= 0)
        close(fd);
    return is_locked;
}

/* Copies what the trace's dead processes left in shared memory into it, so that it can be moved.
 * Returns false if the trace is still being recorded. */
static bool make_movable(const char *directory, const GPtrArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        if (!g_str_has_suffix(files->pdata[i], DWELL_PROCESS_SUFFIX))
            continue;
        if (liveness_check(files->pdata[i]).is_running)
            return false;
        ring_copy_rescue(files->pdata[i]);
    }
    return !has_launcher(directory);
}

/* Lists the files at `path`, which may not exist. Fails unless they are a finished trace and
 * nothing else. */
static GPtrArray *list_replaceable(const char *path, GError **error)
{
    g_autofree char *foreign = NULL;
    g_autoptr(GError) cause = NULL;
    struct stat status;

    if (lstat(path, &status) < 0)
        return g_ptr_array_new();
    if (!S_ISDIR(status.st_mode)) {
        cli_fail(error, "%s is not a trace; move it, or choose another place with -o", path);
        return NULL;
    }

    g_autoptr(GPtrArray) files = directory_list(path, &foreign, &cause);

    if (!files)
        cli_fail(error, "%s", cause->message);
    else if (!directory_is_trace(path) && (foreign || files->len > 0))
        cli_fail(error, "%s is not a trace; move it, or choose another place with -o", path);
    else if (foreign)
        cli_fail(error, "%s is not part of a trace; move it, or choose another place with -o",
                 foreign);
    else if (!make_movable(path, files))
        cli_fail(error, "%s is still being recorded; use --append, or another place with -o", path);
    else
        return directory_list(path, NULL, error);
    return NULL;
}

/* The marker is removed last, so that a partly removed trace is still recognised as a trace. */
static void remove_trace(const char *path, const GPtrArray *files)
{
    g_autofree char *marker = g_build_filename(path, DWELL_MARKER_NAME, NULL);

    for (guint i = 0; i < files->len; i++) {
        if (directory_names_snapshot(text_file_name(files->pdata[i])))
            files_remove_directory(AT_FDCWD, files->pdata[i]);
        else if (!g_str_equal(files->pdata[i], marker))
            remove(files->pdata[i]);
    }

    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);

    for (const char *name; directory && (name = g_dir_read_name(directory));) {
        g_autofree char *subdirectory = g_build_filename(path, name, NULL);

        rmdir(subdirectory);
    }
    unlink(marker);
}

bool claim_vacate(const char *path, GError **error)
{
    g_autofree char *old_path = g_strconcat(path, ".old", NULL);
    g_autoptr(GPtrArray) files = list_replaceable(path, error);

    if (!files || !directory_is_trace(path))
        return files != NULL;

    g_autoptr(GPtrArray) old_files = list_replaceable(old_path, error);

    if (!old_files)
        return false;
    remove_trace(old_path, old_files);
    return rename(path, old_path) == 0 ||
           !cli_fail(error, "cannot move %s to %s: %s", path, old_path, g_strerror(errno));
}

static int count_claims(const char *claims, const char *prefix)
{
    int count = 0;

    for (const char *found = claims; found && (found = strstr(found, prefix)); found++)
        count++;
    return count;
}

/* A bad path is the user's mistake, and stops the run. Other errors let the program run unrecorded.
 */
static bool cannot_write(const struct recording *recording, GError **error)
{
    int number = errno;
    g_autofree char *message =
        g_strdup_printf("cannot write %s: %s", recording->shown_directory, g_strerror(number));

    if (number == ENOTDIR || number == ENOENT || number == ENAMETOOLONG)
        return !cli_fail(error, "%s", message);
    g_set_error_literal(error, G_FILE_ERROR, g_file_error_from_errno(number), message);
    return false;
}

static bool claim(struct recording *recording, GError **error)
{
    uint64_t job = dwell_job_number(recording->environment);
    g_autofree char *marker = g_build_filename(recording->directory, DWELL_MARKER_NAME, NULL);
    g_autofree char *any_rank = g_strdup_printf("job %" PRIx64 " rank", job);
    g_autofree char *own =
        g_strdup_printf("%s %d\n", any_rank, dwell_job_rank(recording->environment));
    g_autofree char *claims = NULL;

    g_file_get_contents(marker, &claims, NULL, NULL);

    int earlier_runs = count_claims(claims, own);
    bool joins_other_ranks = earlier_runs == 0 && count_claims(claims, any_rank) > 0;

    if (!(recording->appends && directory_is_trace(recording->directory)) && !joins_other_ranks) {
        if (!claim_vacate(recording->directory, error))
            return false;
        earlier_runs = 0;
    }
    recording->first_run =
        job ? job + earlier_runs : (uint64_t)g_random_int() << 32 | g_random_int();
    if (mkdir(recording->directory, DWELL_DIRECTORY_MODE) < 0 && errno != EEXIST)
        return cannot_write(recording, error);
    recording->marker_fd = open(marker, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, DWELL_FILE_MODE);
    if (recording->marker_fd < 0)
        return cannot_write(recording, error);
    flock(recording->marker_fd, LOCK_SH);
    for (int i = 0; job && i < recording->runs; i++)
        dprintf(recording->marker_fd, "%s", own);
    /* Ranks on other machines must see the claim when they get the lock. */
    if (job)
        fdatasync(recording->marker_fd);
    return true;
}

/* Whether enough descriptors are free to start the program, and to read its trace afterwards. */
static bool has_spare_descriptors(void)
{
    int spare[SPARE_DESCRIPTORS], count = 0;

    while (count < SPARE_DESCRIPTORS && (spare[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    for (int i = 0; i < count; i++)
        close(spare[i]);
    return count == SPARE_DESCRIPTORS;
}

bool recording_claim_directory(struct recording *recording, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(recording->directory);
    g_autofree char *name = g_path_get_basename(recording->directory);
    g_autofree char *lock_path = g_strdup_printf("%s/.%s.dwell-lock", parent, name);

    if (!has_spare_descriptors()) {
        g_set_error_literal(error, G_FILE_ERROR, G_FILE_ERROR_MFILE,
                            dwell_loss_text(DWELL_LOSS_DESCRIPTORS));
        return false;
    }
    if (g_mkdir_with_parents(parent, 0777) < 0)
        return cannot_write(recording, error);

    int lock = take_lock(lock_path);
    bool is_claimed = claim(recording, error);

    if (lock >= 0) {
        unlink(lock_path);
        close(lock);
    }
    return is_claimed;
}

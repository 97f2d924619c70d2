#include "launch/snapshot.h"

#include "cli/messages.h"
#include "common/snapshot/files.h"
#include "common/snapshot/snapshot.h"
#include "launch/claim.h"
#include "trace/directory.h"
#include "trace/liveness.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

static bool is_same_file(int fd, const char *path)
{
    struct stat one, other;

    return fstat(fd, &one) == 0 && stat(path, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static bool open_trace(const char *trace, const char *output, struct dwell_snapshot_job *job,
                       GError **error)
{
    int fd = open(trace, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd < 0)
        return !cli_fail(error, "cannot open %s: %s", trace, g_strerror(errno));
    dwell_snapshot_open(job, fd);
    if (!directory_is_trace(trace))
        return !cli_fail(error, "%s is not a trace: name a directory that 'dwell record' wrote",
                         trace);
    if (directory_is_snapshot(trace))
        return !cli_fail(error, "%s is a snapshot already; name the trace that is being recorded",
                         trace);
    if (is_same_file(fd, output))
        return !cli_misuse(error, "-o names the trace itself; choose another place");
    return true;
}

static bool take(struct dwell_snapshot_job *job, const char *output, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(output, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *partial = g_strconcat(parent, "/.dwell-snapshot-XXXXXX", NULL);
    struct pid_scope scope = liveness_own_scope();
    int status;

    job->boot = scope.boot;
    job->pid_namespace = scope.pid_namespace;
    if (g_mkdir_with_parents(parent, 0777) < 0 || !g_mkdtemp(partial))
        status = -errno;
    else
        status = dwell_snapshot_take(job, AT_FDCWD, partial);
    if (status == 0 && claim_vacate(path, error)) {
        if (rename(partial, path) == 0)
            return true;
        status = -errno;
    }
    files_remove_directory(AT_FDCWD, partial);
    if (status < 0)
        cli_fail(error, "cannot save a snapshot to %s: %s", output, g_strerror(-status));
    return false;
}

bool snapshot_save(const char *trace, const char *output, struct dwell_snapshot_job *job,
                   GError **error)
{
    bool is_saved = open_trace(trace, output, job, error) && take(job, output, error);

    dwell_snapshot_close(job);
    return is_saved;
}

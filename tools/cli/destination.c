#include "cli/destination.h"

#include "cli/messages.h"
#include "trace/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Signals are blocked while a temporary file has a name, so that they cannot leave it behind. */
static sigset_t block_signals(void)
{
    sigset_t all, before;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    return before;
}

static bool fail(const char *name, GError **error)
{
    cli_fail(error, "cannot write %s: %s", name, g_strerror(errno));
    return false;
}

static char *temporary_name(const char *beside)
{
    g_autofree char *directory = g_path_get_dirname(beside);
    g_autofree char *unique = g_uuid_string_random();

    return g_strdup_printf("%s/" TEMPORARY_PREFIX "%s", directory, unique);
}

static int create(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* NFS and many FUSE file systems have no O_TMPFILE. There, a file is created and unlinked. */
static int create_unnamed(const char *beside)
{
    g_autofree char *directory = g_path_get_dirname(beside);
    int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);

    if (fd >= 0)
        return fd;

    g_autofree char *name = temporary_name(beside);
    sigset_t signals = block_signals();

    fd = create(name);
    if (fd >= 0)
        unlink(name);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    return fd;
}

static FILE *open_unnamed(struct destination *destination, const struct stat *old)
{
    /* Replace what a link leads to, not the link. */
    char *target = realpath(destination->path, NULL);

    if (target) {
        g_free(destination->path);
        destination->path = target;
    }
    if (old && access(destination->path, W_OK) < 0)
        return NULL;

    int fd = create_unnamed(destination->path);

    if (fd < 0)
        return NULL;
    if (old)
        fchmod(fd, old->st_mode & 0777);
    /* With SIGXFSZ ignored, exceeding `ulimit -f` is a write error like any other. */
    signal(SIGXFSZ, SIG_IGN);
    destination->is_unnamed = true;
    return fdopen(fd, "w");
}

/* Such a path stands for an open descriptor. Even if it leads to a regular file, that file must
 * be appended to and not replaced. */
static bool names_descriptor(const char *path)
{
    return g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/") ||
           g_str_equal(path, "/dev/stderr");
}

struct destination *destination_open(const char *path, GError **error)
{
    g_autoptr(Destination) destination = g_new0(struct destination, 1);
    struct stat old;

    destination->path = g_strdup(path);
    if (!path || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout"))
        destination->stream = stdout;
    else if (stat(path, &old) < 0)
        destination->stream = open_unnamed(destination, NULL);
    else if (S_ISREG(old.st_mode) && !names_descriptor(path))
        destination->stream = open_unnamed(destination, &old);
    else
        destination->stream = fopen(path, "ae");
    if (destination->stream)
        return g_steal_pointer(&destination);
    fail(path, error);
    return NULL;
}

bool destination_flush(FILE *stream, const char *name, GError **error)
{
    if (fflush(stream) == 0 && !ferror(stream))
        return true;
    return errno == EPIPE || fail(name, error);
}

static bool copy_to(int from, const char *path)
{
    int to = create(path);
    struct stat status;
    off_t offset = 0;
    ssize_t copied = to < 0 ? -1 : 1;

    if (to >= 0 && fstat(from, &status) == 0)
        fchmod(to, status.st_mode & 0777);
    while (copied > 0)
        copied = sendfile(to, from, &offset, G_MAXINT);
    return to >= 0 && close(to) == 0 && copied == 0;
}

/* Only a file from O_TMPFILE can be linked, so any other is copied. Nothing here may allocate: a
 * failed allocation ends the process, and would leave the temporary name behind. */
static bool put_in_place(int fd, const char *temporary, const char *path)
{
    char link[32];

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (linkat(AT_FDCWD, link, AT_FDCWD, temporary, AT_SYMLINK_FOLLOW) < 0 &&
        !copy_to(fd, temporary))
        return false;
    return rename(temporary, path) == 0;
}

bool destination_commit(struct destination *destination, GError **error)
{
    const char *name = destination->stream == stdout ? "the output" : destination->path;

    if (!destination_flush(destination->stream, name, error))
        return false;
    if (!destination->is_unnamed)
        return true;

    g_autofree char *temporary = temporary_name(name);
    sigset_t signals = block_signals();
    bool is_done = put_in_place(fileno(destination->stream), temporary, name);
    int cause = errno;

    if (!is_done)
        unlink(temporary);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    errno = cause;
    return is_done || fail(name, error);
}

static bool is_same_text(const char *path, FILE *stream)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fileno(stream), FALSE, NULL);
    g_autofree char *text = NULL;
    gsize bytes;

    return file && g_file_get_contents(path, &text, &bytes, NULL) &&
           bytes == g_mapped_file_get_length(file) &&
           (bytes == 0 || memcmp(text, g_mapped_file_get_contents(file), bytes) == 0);
}

static bool back_up(const char *path, GError **error)
{
    g_autofree char *backup = NULL;

    for (int number = 1; !backup || access(backup, F_OK) == 0; number++) {
        g_free(backup);
        backup = g_strdup_printf("%s.~%d~", path, number);
    }
    if (rename(path, backup) < 0)
        return fail(backup, error);
    cli_say("the earlier file differs, and is kept as %s", backup);
    return true;
}

bool destination_commit_with_backup(struct destination *destination, GError **error)
{
    const char *path = destination->path;

    if (!destination_flush(destination->stream, path, error))
        return false;
    if (destination->is_unnamed && access(path, F_OK) == 0 &&
        !is_same_text(path, destination->stream) && !back_up(path, error))
        return false;
    return destination_commit(destination, error);
}

void destination_close(struct destination *destination)
{
    if (destination->stream && destination->stream != stdout)
        fclose(destination->stream);
    g_free(destination->path);
    g_free(destination);
}

#include "cli/destination.h"

#include "cli/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* What to remove if a signal ends us. Each is a path that its destination owns. */
static char *volatile unfinished[4];

static void discard_and_die(int signal_number)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unfinished); i++) {
        if (unfinished[i])
            unlink(unfinished[i]);
    }
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void replace_unfinished(const char *old, char *path)
{
    for (size_t i = 0; i < G_N_ELEMENTS(unfinished); i++) {
        if (unfinished[i] == old) {
            unfinished[i] = path;
            return;
        }
    }
}

static void discard_on_signals(char *path)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

    replace_unfinished(NULL, path);
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++) {
        if (signal(fatal[i], discard_and_die) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    }
    /* Passing the file size limit is then a write error like any other. */
    signal(SIGXFSZ, SIG_IGN);
}

static bool fail(const char *name, GError **error)
{
    cli_fail(error, "cannot write %s: %s", name, g_strerror(errno));
    return false;
}

static FILE *open_partial(struct destination *destination, const struct stat *old)
{
    /* Replace what a link leads to, not the link. */
    char *target = realpath(destination->path, NULL);

    if (target) {
        g_free(destination->path);
        destination->path = target;
    }
    if (old && access(destination->path, W_OK) < 0)
        return NULL;

    g_autofree char *directory = g_path_get_dirname(destination->path);
    g_autofree char *partial_path = g_build_filename(directory, ".dwell-XXXXXX", NULL);
    int fd = g_mkstemp_full(partial_path, O_WRONLY | O_CLOEXEC, 0666);

    if (fd < 0)
        return NULL;
    if (old)
        fchmod(fd, old->st_mode & 0777);
    destination->partial_path = g_steal_pointer(&partial_path);
    discard_on_signals(destination->partial_path);
    return fdopen(fd, "w");
}

/* Such a path may lead to a regular file, but it stands for a descriptor. */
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
        destination->stream = open_partial(destination, NULL);
    else if (S_ISREG(old.st_mode) && !names_descriptor(path))
        destination->stream = open_partial(destination, &old);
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

bool destination_commit(struct destination *destination, GError **error)
{
    const char *name = destination->stream == stdout ? "the output" : destination->path;

    if (!destination_flush(destination->stream, name, error))
        return false;
    if (!destination->partial_path)
        return true;
    if (fclose(g_steal_pointer(&destination->stream)) != 0 ||
        rename(destination->partial_path, destination->path) < 0)
        return fail(name, error);
    replace_unfinished(destination->partial_path, NULL);
    g_clear_pointer(&destination->partial_path, g_free);
    return true;
}

static bool is_same_text(const char *first_path, const char *second_path)
{
    g_autofree char *first = NULL;
    g_autofree char *second = NULL;

    return g_file_get_contents(first_path, &first, NULL, NULL) &&
           g_file_get_contents(second_path, &second, NULL, NULL) && g_str_equal(first, second);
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
    if (destination->partial_path && access(path, F_OK) == 0 &&
        !is_same_text(path, destination->partial_path) && !back_up(path, error))
        return false;
    return destination_commit(destination, error);
}

void destination_close(struct destination *destination)
{
    if (destination->stream && destination->stream != stdout)
        fclose(destination->stream);
    if (destination->partial_path) {
        unlink(destination->partial_path);
        replace_unfinished(destination->partial_path, NULL);
    }
    g_free(destination->partial_path);
    g_free(destination->path);
    g_free(destination);
}

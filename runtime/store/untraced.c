#include "store/untraced.h"

#include "common/launch/settings.h"
#include "os/os.h"
#include "process/environment.h"
#include "process/message.h"
#include "store/directory.h"
#include "store/identity.h"
#include "store/loss.h"
#include "store/store.h"

#include <string.h>
#include <unistd.h>

/* What glibc searches when PATH is not set. */
#define DEFAULT_PATH "/bin:/usr/bin"

enum { NAME_BYTES = DWELL_STEM_BYTES + sizeof DWELL_UNTRACED_SUFFIX };

struct work {
    uint64_t note;
    struct dwell_inspection inspection;
};

static void write_note(void *data)
{
    struct work *work = data;
    struct dwell_untraced *result = &work->inspection.result;
    size_t bytes = offsetof(struct dwell_untraced, path) + strlen(result->path) + 1;
    uint64_t note = os_random() | 1;
    TEXT(name, NAME_BYTES);
    int directory = directory_open();
    int fd = directory < 0
                 ? directory
                 : os_open(directory, identity_add_name(&name, note, DWELL_UNTRACED_SUFFIX),
                           O_WRONLY | O_CREAT | O_EXCL);

    result->run = identity_get()->facts.run;
    if (fd >= 0 && os_check_room(fd, bytes, bytes) == 0 && os_write_at(fd, result, bytes, 0) == 0)
        work->note = note;
    else if (fd >= 0)
        os_unlink(directory, name.start);
    os_close(fd);
    os_close(directory);
}

static void remove_note(void *note)
{
    TEXT(name, NAME_BYTES);
    int directory = directory_open();

    os_unlink(directory, identity_add_name(&name, *(uint64_t *)note, DWELL_UNTRACED_SUFFIX));
    os_close(directory);
}

static void put_note(struct work *work)
{
    const struct dwell_untraced *result = &work->inspection.result;

    if (loss_has_stopped() || !store_has_started() || !dwell_untraced_needs_note(result))
        return;
    os_run_with_descriptors(write_note, work);
    if (work->note || !result->has_hooks)
        return;
    /* The note could not be written, so the trace is marked as incomplete instead. */
    if (store_mark_run_lost())
        message_say("calls of ", result->path, " cannot be recorded.", NULL);
    loss_note(DWELL_LOSS_UNWRITABLE, 0);
}

/* Searches this process's PATH, as execvp() does. An empty item is the working directory. */
static void search_path(const char *name, struct text *path)
{
    const char *list = dwell_find_variable(environ, "PATH");
    struct stat file = {0};

    for (const char *item = list ? list : DEFAULT_PATH; item;) {
        const char *end = strchr(item, ':');

        path->length = 0;
        text_add_bytes(path, item, end ? (size_t)(end - item) : strlen(item));
        text_add_all(path, path->length ? "/" : "", name, NULL);
        if (os_stat(path->start, &file) == 0 && S_ISREG(file.st_mode) &&
            os_is_executable(path->start))
            return;
        item = end ? end + 1 : NULL;
    }
}

static void find_program(const struct launch *launch, struct text *path)
{
    if (launch->searches_path && !strchr(launch->path, '/')) {
        search_path(launch->path, path);
        return;
    }
    if (launch->directory != AT_FDCWD && *launch->path != '/') {
        text_add(path, "/proc/self/fd/");
        text_add_decimal(path, (uint64_t)launch->directory);
        text_add(path, *launch->path ? "/" : "");
    }
    text_add(path, launch->path);
}

static void inspect(void *inspection)
{
    dwell_inspect_program(inspection);
}

void untraced_note_launch(struct launch *launch)
{
    struct work *work = launch->path ? os_map(sizeof *work) : NULL;
    struct text path;

    if (!work)
        return;
    path = text_over(work->inspection.result.path, PATH_MAX);
    find_program(launch, &path);
    work->inspection.runtime = environment_runtime_path();
    work->inspection.library_path = dwell_find_variable(launch->environment, "LD_LIBRARY_PATH");
    work->inspection.resets_ids = launch->resets_ids;
    os_run_with_descriptors(inspect, &work->inspection);
    put_note(work);
    launch->cause = work->inspection.result.cause;
    launch->note = work->note;
    os_unmap(work, sizeof *work);
}

void untraced_cancel_launch(struct launch *launch)
{
    if (launch->note)
        os_run_with_descriptors(remove_note, &launch->note);
}

void untraced_note_constructors(const char *path)
{
    struct work *work = os_map(sizeof *work);
    struct text text;

    if (!work)
        return;
    work->inspection.result.cause = DWELL_UNTRACED_CONSTRUCTORS;
    work->inspection.result.has_hooks = true;
    text = text_over(work->inspection.result.path, PATH_MAX);
    text_add(&text, path);
    put_note(work);
    os_unmap(work, sizeof *work);
}

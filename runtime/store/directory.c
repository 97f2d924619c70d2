#include "store/directory.h"

#include "os/credentials.h"
#include "process/settings.h"

#include <string.h>

enum { DEFAULT_NAMES_MAX = 100000 };

static const char *output(void)
{
    return settings.values[DWELL_SETTING_OUTPUT];
}

static void add_user_folder(struct text *path, const char *parent, uint32_t uid)
{
    text_add_all(path, parent, "/" DWELL_USER_PREFIX, NULL);
    text_add_decimal(path, uid);
}

void directory_add_own_folder(struct text *path)
{
    add_user_folder(path, output(), os_user());
    if (!os_exists(AT_FDCWD, path->start))
        path->length = strlen(output());
    text_add(path, "/");
}

size_t directory_folder_bytes(void)
{
    return strlen(output()) + sizeof "/" DWELL_USER_PREFIX "4294967295/";
}

bool directory_has_marker(struct text *path)
{
    bool has_marker;

    if (!output())
        return false;
    text_add_all(path, output(), "/" DWELL_MARKER_NAME, NULL);
    has_marker = os_exists(AT_FDCWD, path->start);
    path->length = 0;
    directory_add_own_folder(path);
    return has_marker;
}

/* Makes dwell.trace or, if that exists, dwell-2.trace and so on. */
static int make_new_directory(void)
{
    for (uint64_t number = 1; number < DEFAULT_NAMES_MAX; number++) {
        TEXT(path, PATH_MAX);
        long status;

        os_add_absolute(&path, "dwell", strlen("dwell"));
        if (number > 1) {
            text_add(&path, "-");
            text_add_decimal(&path, number);
        }
        text_add(&path, ".trace");
        status = os_make_directory(path.start, DWELL_DIRECTORY_MODE);
        if (status != -EEXIST) {
            settings.values[DWELL_SETTING_OUTPUT] = arena_string(path.start);
            return output() ? (int)status : -ENOMEM;
        }
    }
    return -EEXIST;
}

static int make_with_parents(void)
{
    int status = 0;

    for (const char *end = output(); end;) {
        TEXT(path, PATH_MAX);

        end = strchr(end + 1, '/');
        text_add_bytes(&path, output(), end ? (size_t)(end - output()) : strlen(output()));
        if (status == 0 || status == -EEXIST)
            status =
                os_make_directory(path.start, end && end[1] ? ACCESSPERMS : DWELL_DIRECTORY_MODE);
    }
    return status == -EEXIST ? 0 : status;
}

static void note_entry(int directory __attribute__((unused)), const char *name, void *has_entry)
{
    *(bool *)has_entry |= strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
}

static bool is_empty(int directory)
{
    bool has_entry = false;

    os_list_directory(directory, note_entry, &has_entry);
    return !has_entry;
}

static bool has_marker(int directory)
{
    return os_exists(directory, DWELL_MARKER_NAME);
}

/* This does not use os_make_empty_file(), since some file systems lack mknod(). */
static int make_marker(void)
{
    TEXT(path, PATH_MAX);
    int fd;

    text_add_all(&path, output(), "/" DWELL_MARKER_NAME, NULL);
    fd = os_open(AT_FDCWD, path.start, O_WRONLY | O_CREAT | O_NOFOLLOW);
    os_close(fd);
    return MIN(fd, 0);
}

int directory_prepare(void)
{
    int status = output() ? 0 : make_new_directory();
    /* O_PATH, because after a change of user we may search the directory but not read it. */
    int directory = status < 0 ? status : os_open(AT_FDCWD, output(), O_PATH | O_DIRECTORY);
    bool is_trace = directory >= 0 && has_marker(directory), is_free;

    os_close(directory);
    if (is_trace || status < 0)
        return status;
    status = directory == -ENOENT ? make_with_parents() : 0;
    directory = status < 0 ? status : os_open(AT_FDCWD, output(), O_RDONLY | O_DIRECTORY);
    if (directory < 0)
        return directory == -ENOTDIR ? -ENOTEMPTY : directory;
    /* Other processes may be starting in it too. Each makes the marker before any other file. */
    is_free = is_empty(directory) || has_marker(directory);
    os_close(directory);
    return is_free ? make_marker() : -ENOTEMPTY;
}

int directory_open(void)
{
    /* The buffer is small, because a signal handler may call exec() on a small stack. */
    TEXT(path, directory_folder_bytes());

    directory_add_own_folder(&path);
    return os_open(AT_FDCWD, path.start, O_PATH | O_DIRECTORY);
}

int directory_open_for_user(int folder, uint32_t uid)
{
    static const char *const parents[] = {".", ".."};
    int found = -ENOENT;

    /* The new user may be unable to follow the absolute path, so this goes from `folder`. That is
     * either the trace directory, which has the marker, or a subdirectory of it. */
    for (size_t i = 0; i < COUNT_OF(parents) && found < 0; i++) {
        TEXT(path, 32);

        add_user_folder(&path, parents[i], uid);
        found = os_open(folder, path.start, O_PATH | O_DIRECTORY);
        if (has_marker(folder))
            break;
    }
    return found;
}

bool directory_admit_user(uint32_t uid)
{
    TEXT(path, PATH_MAX);
    struct stat trace = {0};
    long status;

    /* This lets the user reach the folder, but not list or read the rest of the trace. */
    if (os_stat(output(), &trace) == 0)
        os_set_mode(output(), (trace.st_mode & ALLPERMS) | S_IXGRP | S_IXOTH);
    add_user_folder(&path, output(), uid);
    status = os_make_directory(path.start, DWELL_DIRECTORY_MODE);
    if (status == 0)
        status = os_set_owner(AT_FDCWD, path.start, uid);
    return status == 0 || status == -EEXIST;
}

#include "drain/directory.h"

#include "os/os.h"
#include "process/settings.h"

#include <dirent.h>
#include <string.h>

enum { DEFAULT_NAMES_MAX = 100000 };

static const char *output(void)
{
    return settings.values[DWELL_SETTING_OUTPUT];
}

void directory_add_path(struct text *path, const uint32_t *uid, const char *name)
{
    text_add(path, output());
    if (uid) {
        text_add(path, "/" DWELL_USER_PREFIX);
        text_add_decimal(path, *uid);
    }
    text_add(path, "/");
    text_add(path, name);
}

/* dwell.trace, or else dwell-2.trace and so on. */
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
        status = os_call(mkdirat, AT_FDCWD, path.start, 0777);
        if (status != -EEXIST) {
            settings.values[DWELL_SETTING_OUTPUT] = keep_string(path.start);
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
            status = (int)os_call(mkdirat, AT_FDCWD, path.start, 0777);
    }
    return status == -EEXIST ? 0 : status;
}

static bool is_empty(int directory)
{
    _Alignas(struct dirent64) char entries[512] = {0};
    long bytes = os_call(getdents64, directory, entries, sizeof entries);

    for (long at = 0; at < bytes;) {
        const struct dirent64 *entry = (const void *)(entries + at);

        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return false;
        at += entry->d_reclen;
    }
    return true;
}

static bool has_marker(int directory)
{
    return os_call(faccessat, directory, DWELL_MARKER_NAME, F_OK) == 0;
}

int directory_prepare(void)
{
    int status = output() ? 0 : make_new_directory();
    int directory = status < 0 ? status : os_open(AT_FDCWD, output(), O_RDONLY | O_DIRECTORY);

    if (directory == -ENOENT && status == 0) {
        status = make_with_parents();
        directory = status < 0 ? status : os_open(AT_FDCWD, output(), O_RDONLY | O_DIRECTORY);
    }
    if (directory < 0)
        return directory == -ENOTDIR ? -ENOTEMPTY : directory;
    /* Others may be starting too. The marker is the first thing that any of them makes. */
    if (!has_marker(directory)) {
        status = is_empty(directory)
                     ? (int)os_call(mknodat, directory, DWELL_MARKER_NAME, S_IFREG | 0666)
                     : -ENOTEMPTY;
        status = has_marker(directory) ? 0 : status;
    }
    os_close(directory);
    return status;
}

int directory_open(void)
{
    uint32_t uid = (uint32_t)os_call(geteuid);
    TEXT(path, PATH_MAX);
    int directory;

    directory_add_path(&path, &uid, "");
    directory = os_open(AT_FDCWD, path.start, O_RDONLY | O_DIRECTORY);
    return directory >= 0 ? directory : os_open(AT_FDCWD, output(), O_RDONLY | O_DIRECTORY);
}

bool directory_admit_user(uint32_t uid)
{
    TEXT(path, PATH_MAX);
    long status;

    directory_add_path(&path, &uid, "");
    path.start[--path.length] = '\0';
    status = os_call(mkdirat, AT_FDCWD, path.start, 0755);
    if (status == 0)
        status = os_call(fchownat, AT_FDCWD, path.start, uid, -1, AT_SYMLINK_NOFOLLOW);
    return status == 0 || status == -EEXIST;
}

#include "trace/directory.h"

#include "common/format/snapshot.h"
#include "common/launch/untraced.h"
#include "symbols/sorted.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool directory_is_trace(const char *path)
{
    g_autofree char *marker = g_build_filename(path, DWELL_MARKER_NAME, NULL);

    return g_file_test(marker, G_FILE_TEST_IS_REGULAR);
}

bool directory_is_snapshot(const char *path)
{
    g_autofree char *note = g_build_filename(path, DWELL_SNAPSHOT_NAME, NULL);

    return g_file_test(note, G_FILE_TEST_IS_REGULAR);
}

int64_t directory_modified_ns(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0)
        return 0;
    return status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
}

bool directory_names_snapshot(const char *name)
{
    const char *number, *rest;

    if (!g_str_has_prefix(name, DWELL_SNAPSHOT_PREFIX))
        return false;
    number = name + strlen(DWELL_SNAPSHOT_PREFIX);
    rest = number + strspn(number, "0123456789");
    return rest > number && (!*rest || g_str_equal(rest, DWELL_PARTIAL_SUFFIX));
}

void directory_touch(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK,
                  DWELL_FILE_MODE);

    if (fd >= 0)
        close(fd);
}

static bool is_own_name(const char *name)
{
    static const char *const suffixes[] = {DWELL_PROCESS_SUFFIX,   DWELL_BLOCKS_SUFFIX,
                                           DWELL_RINGS_SUFFIX,     DWELL_IMAGE_SUFFIX,
                                           DWELL_PARTIAL_SUFFIX,   DWELL_LOST_SUFFIX,
                                           DWELL_UNTRACED_SUFFIX,  DWELL_RECENT_SUFFIX,
                                           DWELL_LIST_SUFFIX,      DWELL_RUNNING_SUFFIX,
                                           DWELL_EXITED_SUFFIX,    DWELL_KILLED_SUFFIX,
                                           DWELL_SNAPSHOTS_SUFFIX, NULL};
    const char *rest = name + strspn(name, "0123456789abcdef-");

    return (rest - name >= 8 && g_strv_contains(suffixes, rest)) ||
           g_str_has_prefix(name, TEMPORARY_PREFIX) || strcmp(name, DWELL_MARKER_NAME) == 0 ||
           strcmp(name, DWELL_SNAPSHOT_NAME) == 0;
}

static bool is_real_directory(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_DIR) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

/* A snapshot that holds a file of the user's is no longer dwell's to remove. */
static void find_foreign_in_snapshot(const char *path, char **foreign)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);

    for (const char *name; folder && !*foreign && (name = g_dir_read_name(folder));) {
        if (!is_own_name(name))
            *foreign = g_build_filename(path, name, NULL);
    }
}

/* `folders` gets the per-user subdirectories. If it is NULL, they count as foreign. */
static bool list_folder(const char *path, GPtrArray *files, GPtrArray *folders, char **foreign,
                        GError **error)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, error);

    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        bool is_snapshot = directory_names_snapshot(name) && is_real_directory(entry);

        if (is_snapshot && foreign)
            find_foreign_in_snapshot(entry, foreign);
        if (is_own_name(name) || is_snapshot)
            g_ptr_array_add(files, g_steal_pointer(&entry));
        else if (folders && g_str_has_prefix(name, DWELL_USER_PREFIX) && is_real_directory(entry))
            g_ptr_array_add(folders, g_steal_pointer(&entry));
        else if (foreign && !*foreign)
            *foreign = g_steal_pointer(&entry);
    }
    return folder != NULL;
}

GPtrArray *directory_list(const char *path, char **foreign, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);

    if (foreign)
        *foreign = NULL;
    if (!list_folder(path, files, folders, foreign, error))
        return NULL;
    for (guint i = 0; i < folders->len; i++) {
        if (!list_folder(folders->pdata[i], files, NULL, foreign, error))
            return NULL;
    }
    g_ptr_array_sort(files, compare_string_pointers);
    return g_steal_pointer(&files);
}

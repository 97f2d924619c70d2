#include "analysis/source/source_file.h"

#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The path comes from debug data and may name any file, so the size is limited. */
enum { SOURCE_BYTES_MAX = 1 << 28 };

static char *map_path(const char *path, char *const *maps)
{
    for (; maps && *maps; maps++) {
        const char *equals = strchr(*maps, '=');
        size_t length = equals - *maps;

        while (length > 0 && (*maps)[length - 1] == '/')
            length--;
        if (strncmp(path, *maps, length) == 0 && (path[length] == '/' || path[length] == '\0'))
            return g_build_filename(equals[1] ? equals + 1 : ".", path + length, NULL);
    }
    return g_strdup(path);
}

static bool has_digest(const char *contents, size_t bytes, const uint8_t *expected)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    uint8_t digest[SOURCE_DIGEST_BYTES];
    gsize length = sizeof digest;

    g_checksum_update(checksum, (const guchar *)contents, (gssize)bytes);
    g_checksum_get_digest(checksum, digest, &length);
    return memcmp(digest, expected, sizeof digest) == 0;
}

static bool is_newer_than_trace(const struct stat *status, const struct trace *trace)
{
    int64_t written_ns = status->st_mtim.tv_sec * INT64_C(1000000000) + status->st_mtim.tv_nsec;

    for (guint i = 0; i < trace->runs->len; i++)
        if (written_ns > ((const struct run *)trace->runs->pdata[i])->realtime_ns)
            return true;
    return false;
}

/* As for GCC and clang, a line ends at LF, CR or CRLF, and at nothing else. */
static void split_lines(GPtrArray *lines, const char *at, const char *end)
{
    if (g_str_has_prefix(at, BYTE_ORDER_MARK))
        at += strlen(BYTE_ORDER_MARK);
    while (at < end) {
        GString *line = g_string_new(NULL);

        for (; at < end && *at != '\r' && *at != '\n'; at++)
            g_string_append_len(line, *at ? at : "\\x00", *at ? 1 : -1);
        g_ptr_array_add(lines, g_strchomp(g_string_free(line, FALSE)));
        at += at[0] == '\r' && at[1] == '\n' ? 2 : 1;
    }
}

/* Tries `path` from `start` and from each directory above it. */
static char *find_upwards(const char *start, const char *path)
{
    g_autofree char *directory = g_canonicalize_filename(start, NULL);

    for (char *end = strchr(directory, '\0'); end; end = strrchr(directory, '/')) {
        *end = '\0';

        g_autofree char *candidate = g_canonicalize_filename(path, *directory ? directory : "/");
        if (g_file_test(candidate, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&candidate);
    }
    return NULL;
}

/* -ffile-prefix-map makes paths relative to a root that is not recorded. The program and the
 * working directory are most likely below that root, so the search goes upwards from both. A path
 * such as "./a.c" may also be relative to the directory of the compilation. */
static char *find_source(const struct function_text *text, char *const *maps)
{
    const char *file = text->definition.file;
    g_autofree char *within = g_build_filename(text->directory ? text->directory : "", file, NULL);
    const char *const paths[] = {file, within}, *const starts[] = {text->module_path, "."};

    for (size_t i = 0; i < G_N_ELEMENTS(paths) && !g_path_is_absolute(file); i++) {
        g_autofree char *mapped = map_path(paths[i], maps);

        if (g_file_test(mapped, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&mapped);
        for (size_t j = 0; j < G_N_ELEMENTS(starts) && g_str_equal(mapped, paths[i]); j++) {
            char *found = find_upwards(starts[j], mapped);

            if (found)
                return found;
        }
    }
    return map_path(file, maps);
}

struct source_file *source_file_open(const struct trace *trace, const struct function_text *text,
                                     char *const *maps)
{
    struct source_file *file = g_new(struct source_file, 1);
    g_autofree char *contents = NULL;
    struct stat status;
    gsize bytes;

    *file = (struct source_file){find_source(text, maps), SOURCE_MISSING,
                                 g_ptr_array_new_with_free_func(g_free)};
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) ||
        status.st_size > SOURCE_BYTES_MAX ||
        !g_file_get_contents(file->path, &contents, &bytes, NULL))
        return file;
    split_lines(file->lines, contents, contents + bytes);

    if (text->has_digest)
        file->state = has_digest(contents, bytes, text->digest) ? SOURCE_SAME : SOURCE_CHANGED;
    else if (!source_file_line(file, text->last_line))
        file->state = SOURCE_CHANGED;
    else
        file->state = is_newer_than_trace(&status, trace) ? SOURCE_NEWER : SOURCE_SAME;
    return file;
}

void source_file_close(struct source_file *file)
{
    g_ptr_array_unref(file->lines);
    g_free(file->path);
    g_free(file);
}

const char *source_file_line(const struct source_file *file, int line)
{
    return line >= 1 && (guint)line <= file->lines->len ? file->lines->pdata[line - 1] : NULL;
}

#include "common/base/debug_paths.h"

#include "common/base/text.h"

#include <limits.h>

#define DEBUG_ROOT "/usr/lib/debug"

bool debug_paths_search(const char *build_id, const char *module_path, const char *link,
                        bool (*try_path)(const char *path, void *data), void *data)
{
    /* What goes before and after the module's directory. */
    const char *const places[][2] = {
        {"", ".debug/"}, {*module_path == '/' ? DEBUG_ROOT : DEBUG_ROOT "/", ""}, {"", ""}};
    TEXT(path, PATH_MAX);

    if (build_id) {
        text_add(&path, DEBUG_ROOT "/.build-id/");
        text_add_bytes(&path, build_id, 2);
        text_add(&path, "/");
        text_add(&path, build_id + 2);
        text_add(&path, ".debug");
        if (try_path(path.start, data))
            return true;
    }
    for (size_t i = 0; link && i < sizeof places / sizeof *places; i++) {
        path.length = 0;
        text_add(&path, places[i][0]);
        text_add_bytes(&path, module_path, (size_t)(text_file_name(module_path) - module_path));
        text_add(&path, places[i][1]);
        text_add(&path, link);
        if (try_path(path.start, data))
            return true;
    }
    return false;
}

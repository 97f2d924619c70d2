/* What can be learned from the loader's own list, before there is one of ours. */
#include "dwell/text.h"
#include "modules/modules.h"
#include "os/os.h"

#include <string.h>
#include <sys/auxv.h>

static const struct link_map *own_link(void)
{
    const struct link_map *link = _r_debug.r_map;

    while (link && link->l_ld != _DYNAMIC)
        link = link->l_next;
    return link;
}

void *modules_find_in_libc(const char *name)
{
    static struct dynamic libc;

    for (const struct link_map *link = _r_debug.r_map; link && !libc.entries; link = link->l_next) {
        struct dynamic dynamic = dynamic_read(link->l_addr, link->l_ld);

        if (strcmp(dynamic.soname, "libc.so.6") == 0)
            libc = dynamic;
    }
    return dynamic_find_function(&libc, name);
}

void modules_find_next(const char *const *names, void **functions, size_t count)
{
    for (const struct link_map *link = own_link(); link && (link = link->l_next);) {
        struct dynamic dynamic = dynamic_read(link->l_addr, link->l_ld);

        for (size_t i = 0; i < count; i++) {
            if (!functions[i])
                functions[i] = dynamic_find_function(&dynamic, names[i]);
        }
    }
}

const char *modules_runtime_path(void)
{
    return own_link() ? own_link()->l_name : "libdwell.so";
}

const char *modules_program_path(void)
{
    static char path[PATH_MAX];
    const char *given = (const char *)getauxval(AT_EXECFN);
    struct text text;

    /* With no base, the loader was run as the program, and was given the real one. */
    if (*path || (getauxval(AT_BASE) != 0 &&
                  os_call(readlinkat, AT_FDCWD, "/proc/self/exe", path, sizeof path - 1) > 0))
        return path;
    text = text_over(path, sizeof path);
    os_add_absolute(&text, given ? given : "?", given ? strlen(given) : 1);
    return path;
}

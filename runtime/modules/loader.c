#include "modules/loader.h"

#include "modules/dynamic.h"
#include "os/os.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

/* Fields in the private part of a struct link_map. dlinfo() gives them only from glibc 2.36 on. */
struct private_fields {
    const ElfW(Phdr) * segments;
    ElfW(Addr) entry;
    ElfW(Half) segment_count;
};

/* glibc's whole struct link_map is longer than this, so the search stays inside it. */
enum { PRIVATE_OFFSET_MAX = 960 };

static INHERITED size_t private_offset;
static INHERITED const struct r_debug_extended *first_namespace;
static INHERITED __typeof__(dlsym) *look_up;
static INHERITED void (*locked_work)(void);

static const struct link_map *own_link(void)
{
    const struct link_map *link = _r_debug.r_map;

    while (link && link->l_ld != _DYNAMIC)
        link = link->l_next;
    return link;
}

void *loader_find_in_libc(const char *name)
{
    static INHERITED struct dynamic libc;

    for (const struct link_map *link = _r_debug.r_map; link && !libc.entries; link = link->l_next) {
        struct dynamic dynamic = dynamic_read(link->l_addr, link->l_ld);

        if (strcmp(dynamic.soname, "libc.so.6") == 0)
            libc = dynamic;
    }
    return dynamic_find_function(&libc, name);
}

void loader_find_next(const char *const *names, void **functions, size_t count)
{
    for (const struct link_map *link = own_link(); link && (link = link->l_next);) {
        struct dynamic dynamic = dynamic_read(link->l_addr, link->l_ld);

        for (size_t i = 0; i < count; i++) {
            if (!functions[i])
                functions[i] = dynamic_find_function(&dynamic, names[i]);
        }
    }
}

const char *loader_runtime_path(void)
{
    return own_link() ? own_link()->l_name : "libdwell.so";
}

const char *loader_program_path(void)
{
    static INHERITED char path[PATH_MAX];
    const char *given = (const char *)getauxval(AT_EXECFN);
    struct text text;

    /* AT_BASE is 0 if the user ran `ld.so PROGRAM`. /proc/self/exe then names the loader. */
    if (*path ||
        (getauxval(AT_BASE) != 0 && os_read_link("/proc/self/exe", path, sizeof path - 1) > 0))
        return path;
    text = text_over(path, sizeof path);
    os_add_absolute(&text, given ? given : "?", given ? strlen(given) : 1);
    return path;
}

static const struct private_fields *private_fields(const struct link_map *link, size_t offset)
{
    return (const void *)((const char *)link + offset);
}

/* Returns the offset of the fields, or 0. The auxiliary vector gives their values for the main
 * program, so this searches the program's link_map for those values. */
static size_t find_private_fields(void)
{
    for (size_t offset = sizeof(struct link_map); offset < PRIVATE_OFFSET_MAX;
         offset += sizeof(void *)) {
        const struct private_fields *fields = private_fields(_r_debug.r_map, offset);

        if ((uintptr_t)fields->segments == getauxval(AT_PHDR) &&
            fields->entry == getauxval(AT_ENTRY) && fields->segment_count == getauxval(AT_PHNUM))
            return offset;
    }
    return 0;
}

/* The runtime learns of a new library when the library calls __gmon_start__. A program that is
 * linked with -pg may export that symbol too, and libraries would then call the program's. So this
 * zeroes the value of the program's symbol, which makes the loader skip it. The program's own call
 * does not go through the symbol. */
static void hide_gmon_start(const struct link_map *program)
{
    struct dynamic dynamic = dynamic_read(program->l_addr, program->l_ld);
    ElfW(Sym) *symbol = (ElfW(Sym) *)dynamic_find(&dynamic, "__gmon_start__", NULL, NULL);
    struct dl_phdr_info info = loader_describe(program);

    for (size_t i = 0; symbol && program->l_ld != _DYNAMIC && i < info.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info.dlpi_phdr[i];
        uintptr_t address = (uintptr_t)&symbol->st_value, page = address & ~(os_page_bytes() - 1);
        int access = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);

        if (segment->p_type == PT_LOAD &&
            address - info.dlpi_addr - segment->p_vaddr < segment->p_memsz &&
            os_protect(page, os_page_bytes(), access | PROT_WRITE) == 0) {
            symbol->st_value = 0;
            os_protect(page, os_page_bytes(), access);
        }
    }
}

bool loader_start(void)
{
    /* The last definition of _r_debug is the loader's. The program may have a copy, which the
     * loader does not update. */
    for (const struct link_map *link = _r_debug.r_map; link; link = link->l_next) {
        struct dynamic dynamic = dynamic_read(link->l_addr, link->l_ld);
        const struct r_debug_extended *found = dynamic_find_function(&dynamic, "_r_debug");

        first_namespace = found ? found : first_namespace;
    }
    look_up = loader_find_in_libc("dlsym");
    private_offset = find_private_fields();
    if (!first_namespace || !look_up || !private_offset)
        return false;
    hide_gmon_start(_r_debug.r_map);
    return true;
}

const struct r_debug_extended *loader_next_namespace(const struct r_debug_extended *previous)
{
    if (!previous)
        return first_namespace;
    return first_namespace->base.r_version >= 2 ? previous->r_next : NULL;
}

bool loader_is_consistent(void)
{
    const struct r_debug_extended *space = first_namespace;

    while (space && space->base.r_state == RT_CONSISTENT)
        space = loader_next_namespace(space);
    return !space;
}

const struct link_map *loader_find(uintptr_t address)
{
    struct dl_find_object found;

    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}

struct dl_phdr_info loader_describe(const struct link_map *link)
{
    const struct private_fields *fields = private_fields(link, private_offset);

    return (struct dl_phdr_info){.dlpi_addr = link->l_addr,
                                 .dlpi_name = link->l_name,
                                 .dlpi_phdr = fields->segments,
                                 .dlpi_phnum = fields->segment_count};
}

/* This is how the runtime gets the loader's lock: dlsym() holds it while calling the resolver of an
 * ifunc. No other function of glibc calls back under that lock without also loading or unloading
 * something. */
static __attribute__((used)) void (*resolve_locked_work(void))(void)
{
    if (locked_work)
        locked_work();
    return locked_work;
}

EXPORT void dwell_locked_work(void) __attribute__((ifunc("resolve_locked_work")));

void loader_set_locked_work(void (*work)(void))
{
    locked_work = work;
}

void loader_run_locked_work(void)
{
    if (locked_work)
        look_up(RTLD_DEFAULT, "dwell_locked_work");
}

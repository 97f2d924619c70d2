#include "modules/modules.h"

#include "common/base/pattern.h"
#include "common/format/verify.h"
#include "modules/loader.h"
#include "os/os.h"

#include <string.h>

static INHERITED struct module *_Atomic newest;
/* This and each `next_loaded` are sequentially consistent. The stores in match_module() pair with
 * the loads of every walk, so that a walk finds only complete modules. */
static INHERITED struct module *_Atomic first_loaded;
static INHERITED _Atomic uint32_t epoch;
static INHERITED _Atomic bool any_instrumented, any_patched;

struct module *modules_newest(void)
{
    /* Pairs with the release in add_module(). */
    return atomic_load_explicit(&newest, memory_order_acquire);
}

struct module *modules_first_loaded(void)
{
    return first_loaded;
}

/* The load is relaxed, because threads_alert() follows each change and orders it. */
uint32_t modules_epoch(void)
{
    return atomic_load_explicit(&epoch, memory_order_relaxed);
}

bool modules_any_instrumented(void)
{
    return atomic_load_explicit(&any_instrumented, memory_order_relaxed);
}

bool modules_any_patched(void)
{
    return atomic_load_explicit(&any_patched, memory_order_relaxed);
}

void modules_note_patching(void)
{
    atomic_store_explicit(&any_patched, true, memory_order_relaxed);
}

struct module *modules_find(uintptr_t address, uint32_t wanted_epoch)
{
    struct module *module;

    /* The loaded modules come first because they are few. The full list is long if a service has
     * loaded and unloaded plugins all day. */
    for (module = first_loaded; module; module = module->next_loaded) {
        if (module->record.epoch <= wanted_epoch && module_covers(module, address) &&
            module->is_loaded)
            return module;
    }
    module = modules_newest();
    while (module && (module->record.epoch > wanted_epoch || !module_covers(module, address)))
        module = module->older;
    return module;
}

bool modules_is_constant(uintptr_t address)
{
    struct module *module = first_loaded;

    while (module && module->was_at_start && !module_covers(module, address))
        module = module->next_loaded;
    for (size_t i = 0; module && module->was_at_start && i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];

        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) &&
            address - module->record.bias - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

bool module_is_runtime(const struct module *module)
{
    return module_covers(module, (uintptr_t)module_is_runtime);
}

void modules_add_build_id(struct text *key, const void *notes, size_t bytes, size_t alignment)
{
    size_t padding = alignment == 8 ? 7 : 3;

    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= bytes;) {
        const ElfW(Nhdr) *note = (const void *)((const char *)notes + at);
        size_t content = (at + sizeof *note + note->n_namesz + padding) & ~padding;

        if (content + note->n_descsz > bytes)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
            memcmp(note + 1, "GNU", 4) == 0) {
            for (size_t i = 0; i < note->n_descsz; i++)
                text_add_hex(key, ((const unsigned char *)notes)[content + i], 2);
            return;
        }
        at = (content + note->n_descsz + padding) & ~padding;
    }
}

/* Identifies a module that has no build-id by its file's inode, size and time. It uses the
 * checksum of format 1, so that a build has the same key in the runs of every release. */
static void add_file_key(struct text *key, const char *path)
{
    struct stat file = {0};

    os_stat(path, &file);

    const uint64_t facts[] = {file.st_dev, file.st_ino, (uint64_t)file.st_size,
                              (uint64_t)file.st_mtim.tv_sec, (uint64_t)file.st_mtim.tv_nsec};

    text_add_hex(key, dwell_format_checksum(1, 0, facts, sizeof facts), 16);
}

int module_code_protection(const struct module *module)
{
    /* After the note's header, each property has a type, a size and a value padded to 8 bytes. */
    enum { HEADER_WORDS = 4 };
    int protection = PROT_READ | PROT_EXEC;

    for (size_t i = 0; i < module->segment_count; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        const uint32_t *words = (const void *)(module->record.bias + segment->p_vaddr);
        size_t count = segment->p_type == PT_GNU_PROPERTY ? segment->p_memsz / sizeof *words : 0;

        for (size_t at = HEADER_WORDS; at + 2 < count; at += 2 + (words[at + 1] + 7UL) / 8 * 2)
            protection |= arch_code_protection(words[at], words[at + 2]);
    }
    return protection;
}

/* Fills in what can be learned from the module's memory, without its file. */
static void describe(const struct link_map *link, struct module *module)
{
    struct text key = text_over(module->record.key, sizeof module->record.key);
    struct dl_phdr_info info = loader_describe(link);

    module->record.start = UINT64_MAX;
    module->record.bias = info.dlpi_addr;
    module->segments = info.dlpi_phdr;
    module->segment_count = info.dlpi_phnum;
    module->loader_name = info.dlpi_name;
    for (size_t i = 0; i < info.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info.dlpi_phdr[i];
        uintptr_t start = info.dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD) {
            module->record.start = MIN(module->record.start, start);
            module->record.end = MAX(module->record.end, start + segment->p_memsz);
        } else if (segment->p_type == PT_DYNAMIC) {
            module->dynamic.entries = (const void *)start;
        } else if (segment->p_type == PT_NOTE && key.length == 0) {
            modules_add_build_id(&key, (const void *)start, segment->p_memsz, segment->p_align);
        }
    }
}

struct scan {
    struct module *_Atomic *link; /* Points to the first known module that is not matched yet. */
    const struct r_debug_extended *other_namespace;
    uintptr_t initialising;
    uint32_t epoch;
    void (*note_range)(uintptr_t start, uintptr_t end);
    struct module_changes changes;
};

/* Whether `known` is the module of `link`. After an unload, another library may get the same
 * addresses and even the same memory for its name, and only the build-id tells them apart. Reading
 * every build-id in every scan would be slow, since each library's start causes a scan. So this
 * reads only two: that of the library being initialised, and that of the last in the list, where
 * the loader adds new modules. */
static bool is_same(const struct module *known, const struct link_map *link, uintptr_t initialising)
{
    if (known->dynamic.entries != link->l_ld || known->loader_name != link->l_name)
        return false;
    if (known->was_at_start || (link->l_next && !module_covers(known, initialising)))
        return true;

    struct module found = {0};

    describe(link, &found);
    return known->record.start == found.record.start && known->record.end == found.record.end &&
           (!*found.record.key || strcmp(known->record.key, found.record.key) == 0);
}

/* A path like /proc/self/fd/3 tells the user nothing, and soon leads to another file. So this takes
 * the target of the link. */
static void add_descriptor_name(struct text *path, const char *descriptor_path)
{
    static const char mark[] = " (deleted)";
    long length = os_read_link(descriptor_path, path->start, path->capacity - 1);

    path->length = (size_t)MAX(length, 0);
    if (path->length > strlen(mark) &&
        memcmp(path->start + path->length - strlen(mark), mark, strlen(mark)) == 0)
        path->length -= strlen(mark);
    text_add(path, length > 0 ? "" : descriptor_path);
}

static bool find_path(struct module *module, bool is_main)
{
    const char *name = module->loader_name;
    TEXT(path, PATH_MAX);

    if (is_main) {
        text_add(&path, loader_program_path());
    } else if (pattern_matches("/proc/*/fd/*", name) || pattern_matches("/dev/fd/*", name)) {
        module->descriptor_path = arena_string(name);
        add_descriptor_name(&path, name);
    } else if (strchr(name, '/')) {
        os_add_absolute(&path, name, strlen(name));
    } else {
        text_add(&path, name);
    }
    module->path = arena_string(path.start);
    return module->path != NULL;
}

static bool imports_hooks(const struct module *module)
{
    struct import import;

    for (size_t position = 0;
         !module_is_runtime(module) && dynamic_next_import(&module->dynamic, &position, &import);) {
        if (strcmp(import.name, ENTER_HOOK) == 0)
            return true;
    }
    return false;
}

static struct module *add_module(const struct link_map *link, struct scan *scan)
{
    struct module *module = arena_alloc(sizeof *module);
    bool is_main = scan->link == &first_loaded;

    if (!module)
        return NULL;
    describe(link, module);
    if (!find_path(module, is_main))
        return NULL;
    module->has_build_id = *module->record.key;
    if (!module->has_build_id) {
        struct text key = text_over(module->record.key, sizeof module->record.key);

        add_file_key(&key, module->descriptor_path ? module->descriptor_path : module->path);
    }
    module->dynamic = dynamic_read(module->record.bias, module->dynamic.entries);
    module->record.epoch = scan->epoch;
    module->record.flags =
        (is_main ? DWELL_MODULE_MAIN : 0) | (imports_hooks(module) ? DWELL_MODULE_INSTRUMENTED : 0);
    module->other_namespace = scan->other_namespace;
    module->was_at_start = scan->epoch == 0 && !scan->other_namespace;
    /* Another namespace that is there from the start belongs to LD_AUDIT. */
    module->is_bound = scan->epoch == 0 && scan->other_namespace;
    module->is_loaded = true;
    module->older = modules_newest();
    if (module->record.flags & DWELL_MODULE_INSTRUMENTED)
        atomic_store_explicit(&any_instrumented, true, memory_order_relaxed);
    scan->note_range(module->record.start, module->record.end);
    /* Pairs with the acquire in modules_newest(). */
    atomic_store_explicit(&newest, module, memory_order_release);
    scan->changes.has_module = true;
    scan->changes.has_library_with_hooks |=
        !is_main && module->record.flags & DWELL_MODULE_INSTRUMENTED;
    return module;
}

/* Marks the modules from `*link` up to `survivor` as unloaded, and takes them off the list. */
static void drop_until(struct module *_Atomic *link, struct module *survivor)
{
    for (; *link != survivor; *link = (*link)->next_loaded)
        atomic_store(&(*link)->is_loaded, false);
}

/* Finds `link` among the known modules, or adds it. The loader never reorders a list, so the known
 * modules that are skipped on the way have been unloaded. */
static void match_module(const struct link_map *link, struct scan *scan)
{
    struct module *module = *scan->link;

    while (module && (module->other_namespace != scan->other_namespace ||
                      !is_same(module, link, scan->initialising)))
        module = module->next_loaded;
    if (module) {
        drop_until(scan->link, module);
    } else if (loader_find((uintptr_t)link->l_ld) == link && (module = add_module(link, scan))) {
        module->next_loaded = *scan->link;
        *scan->link = module;
    }
    if (module)
        scan->link = &module->next_loaded;
}

struct module_changes modules_scan(uintptr_t initialising,
                                   void (*note_range)(uintptr_t start, uintptr_t end))
{
    struct scan scan = {.link = &first_loaded,
                        .initialising = initialising,
                        .epoch = modules_newest() ? modules_epoch() + 1 : 0,
                        .note_range = note_range};

    for (const struct r_debug_extended *space = NULL; (space = loader_next_namespace(space));) {
        scan.other_namespace = space == loader_next_namespace(NULL) ? NULL : space;
        for (const struct link_map *link = space->base.r_map; link; link = link->l_next)
            match_module(link, &scan);
    }
    drop_until(scan.link, NULL);
    if (scan.changes.has_module)
        atomic_store_explicit(&epoch, scan.epoch, memory_order_relaxed);
    return scan.changes;
}

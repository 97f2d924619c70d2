/* Keeps the list of modules in step with the loader's. */
#include "modules/modules.h"

#include "dwell/checksum.h"
#include "dwell/text.h"
#include "modules/binding.h"
#include "modules/elf_file.h"
#include "modules/exclude.h"
#include "process/session.h"
#include "record/pause.h"
#include "record/verdicts.h"
#include "record/visit.h"

#include <string.h>

EXPORT void __gmon_start__(void);

typedef int visit_module(struct dl_phdr_info *info, size_t size, void *data);

static int (*iterate)(visit_module *callback, void *data);
static struct module *_Atomic newest;
/* Sequentially consistent, as are the links, so that a module is whole when it is reached. */
static struct module *_Atomic first_loaded;
static _Atomic uint32_t epoch;
static _Atomic bool any_instrumented;
static unsigned long long seen_changes;

struct module *modules_newest(void)
{
    /* Pairs with the release in add_module(). */
    return atomic_load_explicit(&newest, memory_order_acquire);
}

struct module *modules_first_loaded(void)
{
    return first_loaded;
}

/* A change is followed by rings_alert(), which orders it. */
uint32_t modules_epoch(void)
{
    return atomic_load_explicit(&epoch, memory_order_relaxed);
}

bool modules_any_instrumented(void)
{
    return atomic_load_explicit(&any_instrumented, memory_order_relaxed);
}

static bool covers(const struct module *module, uintptr_t address)
{
    return address >= module->record.start && address < module->record.end;
}

struct module *modules_find(uintptr_t address, uint32_t wanted_epoch)
{
    struct module *module;

    /* These are few, whereas a service may have loaded and unloaded plugins all day. */
    for (module = first_loaded; module; module = module->next_loaded) {
        if (module->record.epoch <= wanted_epoch && covers(module, address) && module->is_loaded)
            return module;
    }
    module = modules_newest();
    while (module && (module->record.epoch > wanted_epoch || !covers(module, address)))
        module = module->older;
    return module;
}

bool modules_hold_constant(uintptr_t address)
{
    struct module *module = first_loaded;

    while (module && module->was_at_start && !covers(module, address))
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
    return covers(module, (uintptr_t)module_is_runtime);
}

static void add_file_key(struct text *key, const char *path)
{
    struct stat file = {0};
    uint64_t facts[5];

    os_call(newfstatat, AT_FDCWD, path, &file, 0);
    memcpy(facts,
           (uint64_t[]){file.st_dev, file.st_ino, (uint64_t)file.st_size,
                        (uint64_t)file.st_mtim.tv_sec, (uint64_t)file.st_mtim.tv_nsec},
           sizeof facts);
    text_add_hex(key, dwell_checksum(0, facts, sizeof facts), 16);
}

/* Fills in all that can be known from memory. */
static void describe(const struct dl_phdr_info *info, struct module *module)
{
    struct text key = text_over(module->record.key, sizeof module->record.key);

    module->record.start = UINT64_MAX;
    module->record.bias = info->dlpi_addr;
    module->segments = info->dlpi_phdr;
    module->segment_count = info->dlpi_phnum;
    module->loader_name = info->dlpi_name;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_LOAD) {
            module->record.start = MIN(module->record.start, start);
            module->record.end = MAX(module->record.end, start + segment->p_memsz);
        } else if (segment->p_type == PT_DYNAMIC) {
            module->dynamic.entries = (const void *)start;
        } else if (segment->p_type == PT_NOTE && key.length == 0) {
            elf_add_build_id(&key, (const void *)start, segment->p_memsz, segment->p_align);
        }
    }
}

static bool is_same(const struct module *known, const struct module *found)
{
    return known->record.start == found->record.start && known->record.end == found->record.end &&
           known->loader_name == found->loader_name &&
           (!*found->record.key || strcmp(known->record.key, found->record.key) == 0);
}

struct scan {
    struct module *_Atomic *link; /* To the first known module that has not been met again. */
    uint32_t epoch;
    bool has_news;
};

static struct module *add_module(const struct module *found, struct scan *scan)
{
    struct module *module = keep_memory(sizeof *module);
    bool is_main = scan->link == &first_loaded;
    TEXT(path, PATH_MAX);

    if (is_main)
        text_add(&path, modules_program_path());
    else if (strchr(found->loader_name, '/'))
        os_add_absolute(&path, found->loader_name, strlen(found->loader_name));
    else
        text_add(&path, found->loader_name);
    if (!module)
        return NULL;
    memcpy(module, found, sizeof *module);
    module->path = keep_string(path.start);
    if (!module->path)
        return NULL;
    module->has_build_id = *module->record.key;
    if (!module->has_build_id) {
        struct text key = text_over(module->record.key, sizeof module->record.key);

        add_file_key(&key, module->path);
    }
    module->dynamic = dynamic_read(module->record.bias, module->dynamic.entries);
    module->record.epoch = scan->epoch;
    module->record.flags = (is_main ? DWELL_MODULE_MAIN : 0) |
                           (binding_is_instrumented(module) ? DWELL_MODULE_INSTRUMENTED : 0);
    module->was_at_start = scan->epoch == 0;
    module->is_loaded = true;
    module->older = modules_newest();
    if (module->record.flags & DWELL_MODULE_INSTRUMENTED)
        atomic_store_explicit(&any_instrumented, true, memory_order_relaxed);
    verdicts_forget(module->record.start, module->record.end);
    /* Pairs with the acquire in modules_newest(). */
    atomic_store_explicit(&newest, module, memory_order_release);
    scan->has_news = true;
    return module;
}

static void drop_until(struct module *_Atomic *link, struct module *survivor)
{
    for (; *link != survivor; *link = (*link)->next_loaded)
        atomic_store(&(*link)->is_loaded, false);
}

/* The loader keeps its list in order, and adds only at the end. */
static int meet_module(struct dl_phdr_info *info, size_t size __attribute__((unused)), void *data)
{
    struct scan *scan = data;
    struct module found = {0};
    struct module *known = *scan->link;

    describe(info, &found);
    while (known && !is_same(known, &found))
        known = known->next_loaded;
    drop_until(scan->link, known);
    if (!known)
        *scan->link = add_module(&found, scan);
    if (*scan->link)
        scan->link = &(*scan->link)->next_loaded;
    return 0;
}

/* Runs as a callback, only to hold the lock of the loader's list all through. */
static int scan_if_changed(struct dl_phdr_info *info, size_t size __attribute__((unused)),
                           void *data)
{
    struct scan *scan = data;

    if (info->dlpi_adds + info->dlpi_subs == seen_changes)
        return 1;
    seen_changes = info->dlpi_adds + info->dlpi_subs;
    scan->link = &first_loaded;
    scan->epoch = modules_newest() ? modules_epoch() + 1 : 0;
    iterate(meet_module, scan);
    drop_until(scan->link, NULL);
    if (scan->has_news)
        atomic_store_explicit(&epoch, scan->epoch, memory_order_relaxed);
    return 1;
}

static void write_on_drain(void *unused __attribute__((unused)))
{
    modules_write();
}

static void take_in_news(void *unused __attribute__((unused)))
{
    if (!session_is_current())
        return;
    rings_alert();
    if (pause_is_on())
        session_start_drain_early();
    session_call_drain(write_on_drain, NULL);
}

void modules_update(uintptr_t initialising)
{
    struct scan scan = {0};
    int host_errno = errno;
    uint64_t signals;

    if (!iterate)
        return;
    signals = os_block_signals();
    iterate(scan_if_changed, &scan);
    if (scan.has_news)
        visit_aside(take_in_news, NULL);
    if (initialising)
        binding_patch_new_modules(initialising);
    os_restore_signals(signals);
    errno = host_errno;
}

void modules_start(void)
{
    /* Sanitizers intercept it, and may not be ready. */
    iterate = modules_find_in_libc("dl_iterate_phdr");
    modules_update((uintptr_t)modules_start);
}

void __gmon_start__(void)
{
    if (!session_can_start())
        return;
    session_start();
    modules_update((uintptr_t)__builtin_return_address(0));
}

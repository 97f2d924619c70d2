#include "libcalls/code.h"

#include "arch/code.h"
#include "modules/code.h"
#include "modules/dynamic.h"
#include "modules/modules.h"
#include "os/os.h"
#include "plan/slot_uses.h"

enum {
    /* Upper bounds, over all linkers, for a PLT entry and for what comes before the first one. */
    PLT_ENTRY_BYTES = 32,
    PLT_HEAD_BYTES = 4096,
    /* A segment is searched whole if it is at most this large, plus the second for each pointer. */
    SMALL_CODE_BYTES = 256 << 10,
    CODE_PER_POINTER_BYTES = 32 << 10,
    /* Only a sanitizer or a stack probe is called before the entry hook. */
    CALLS_BEFORE_HOOK_MAX = 4,
};

static struct span stubs_of(const struct module *module)
{
    return (struct span){(uintptr_t)module->stubs, (uintptr_t)module->stubs_end};
}

struct hook_search {
    const struct module *module;
    unsigned calls, calls_max;
    bool is_found;
};

static bool take_hook(struct slot_use use, void *data)
{
    struct hook_search *search = data;
    struct import import;

    for (size_t position = 0; dynamic_next_import(&search->module->dynamic, &position, &import);) {
        if (import.slot == use.slot) {
            search->is_found = strcmp(import.name, ENTER_HOOK) == 0;
            return !search->is_found && ++search->calls < search->calls_max;
        }
    }
    return true;
}

static bool calls_hook_through_slot(const struct module *module, struct span code,
                                    unsigned calls_max)
{
    struct hook_search search = {module, 0, calls_max, false};

    arch_find_slot_uses(&(struct slot_search){
        code, {module->record.start, module->record.end}, take_hook, &search, {0}});
    return search.is_found;
}

bool code_is_instrumented(const struct module *module, uintptr_t address, size_t bytes)
{
    struct span code = module_code_at(module, address, bytes);
    unsigned calls = 0;

    for (uintptr_t at = code.start; at < code.end && calls < CALLS_BEFORE_HOOK_MAX; at++) {
        uintptr_t callee = arch_direct_call(at, code);
        struct span entry =
            callee ? module_code_at(module, callee, PLT_ENTRY_BYTES) : (struct span){0};

        if (entry.start == entry.end)
            continue;
        if (calls_hook_through_slot(module, entry, 1))
            return true;
        calls++;
    }
    return calls_hook_through_slot(module, code, UINT_MAX);
}

struct redirection {
    const struct route *routes;
    size_t count;
    char *veneers;
    struct span slots;
    uint32_t *numbers; /* For each word of `slots`, its route plus one. */
    struct span pages; /* Of the segment. */
    bool is_writable;
    const void *changed;
};

static int protect(struct span pages, int access)
{
    return os_protect(pages.start, pages.end - pages.start, access);
}

static uint32_t *number_of(const struct redirection *work, void **slot)
{
    return &work->numbers[((uintptr_t)slot - work->slots.start) / sizeof *slot];
}

static bool take_call(struct slot_use use, void *data)
{
    struct redirection *work = data;
    uint32_t number = *number_of(work, use.slot);

    if ((uintptr_t)use.slot % sizeof(void *) != 0 || number-- == 0 ||
        !slot_use_is_call(use, work->pages))
        return true;
    /* The code stays executable, because other threads may be running it. */
    if (!work->is_writable && protect(work->pages, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
        return false;
    work->is_writable = true;
    work->changed = (const void *)use.instruction;
    arch_redirect_use(use, work->veneers + (size_t)number * ARCH_VENEER_BYTES,
                      route_stub(&work->routes[number]));
    return true;
}

/* Reading all of a large module would slow every start. If it was built to call through a PLT, only
 * that is searched: linkers put it first, or right after the _init function. */
static void search_segment(const struct module *module, struct span code, struct redirection *work)
{
    size_t pointers = work->count, calls = module->dynamic.calls.count;
    size_t plt_bytes = PLT_HEAD_BYTES + (calls + pointers) * PLT_ENTRY_BYTES;
    uintptr_t init = (uintptr_t)dynamic_pointer(&module->dynamic, DT_INIT);
    struct slot_search search = {code, work->slots, take_call, work, stubs_of(module)};

    if (pointers < calls && module_covers(module, code.start) &&
        code.end - code.start > SMALL_CODE_BYTES + pointers * CODE_PER_POINTER_BYTES) {
        search.code = module_code_at(module, init, plt_bytes);
        if (init > code.start && init < code.end)
            arch_find_slot_uses(&search);
        search.code = module_code_at(module, code.start, plt_bytes);
    }
    arch_find_slot_uses(&search);
}

const void *code_redirect_calls(const struct module *module, const struct route *routes,
                                size_t count, char *veneers)
{
    struct redirection work = {
        .routes = routes, .count = count, .veneers = veneers, .slots.start = UINTPTR_MAX};

    for (size_t i = 0; i < count; i++) {
        work.slots.start = MIN(work.slots.start, (uintptr_t)routes[i].slot);
        work.slots.end = MAX(work.slots.end, (uintptr_t)(routes[i].slot + 1));
    }
    work.numbers = os_map(work.slots.end - work.slots.start);
    if (!work.numbers)
        return NULL;
    for (size_t i = 0; i < count; i++)
        *number_of(&work, routes[i].slot) = (uint32_t)i + 1;
    for (size_t i = 0; i <= module->segment_count; i++) {
        /* Some of a patched module's calls have moved to its stubs. */
        struct span code =
            i < module->segment_count ? module_segment_code(module, i) : stubs_of(module);

        /* Code that the program may write must stay writable. */
        if (code.start == code.end ||
            (i < module->segment_count && module->segments[i].p_flags & PF_W))
            continue;
        work.pages = (struct span){code.start & ~(os_page_bytes() - 1), code.end};
        work.is_writable = false;
        search_segment(module, code, &work);
        if (work.is_writable)
            protect(work.pages, i < module->segment_count ? module_code_protection(module)
                                                          : PROT_READ | PROT_EXEC);
    }
    os_unmap(work.numbers, work.slots.end - work.slots.start);
    return work.changed;
}

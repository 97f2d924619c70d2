#include "patch/patched_modules.h"

#include "common/base/search.h"
#include "os/os.h"
#include "patch/stubs.h"

#include <string.h>

/* Sequentially consistent, as is each `next`. */
static INHERITED struct patched_module *_Atomic first_patched;

#define FOR_EACH_PATCHED(patched)                                                                  \
    for (struct patched_module * (patched) = first_patched; patched; (patched) = (patched)->next)

static bool is_stale(const struct patched_module *patched, const struct module *loaded)
{
    return !patched->functions || !patched->module->is_loaded || patched->module == loaded;
}

struct patched_module *patched_modules_find_reusable(const struct module *module)
{
    FOR_EACH_PATCHED (patched) {
        if (patched->functions && is_stale(patched, module) &&
            patched->module->record.bias == module->record.bias &&
            strcmp(patched->module->record.key, module->record.key) == 0)
            return patched;
    }
    return NULL;
}

struct patched_module *patched_modules_take_empty(struct module *module)
{
    struct patched_module *empty = NULL;

    FOR_EACH_PATCHED (patched) {
        if (is_stale(patched, module)) {
            stubs_unmap(patched);
            plan_release(&patched->plan);
            patched->plan = (struct plan){0};
            empty = patched;
        }
    }
    if (!empty && (empty = arena_alloc(sizeof *empty))) {
        empty->next = first_patched;
        first_patched = empty;
    }
    return empty;
}

static uintptr_t function_address(const void *functions, size_t index)
{
    return ((const struct patched_function *)functions)[index].address;
}

/* The last patched function that begins at or before `address` in its module, or NULL. */
static const struct patched_function *find_function(uintptr_t address,
                                                    const struct moved_code **moved)
{
    FOR_EACH_PATCHED (patched) {
        size_t index;

        if (!atomic_load(&patched->stub_bytes) || !patched->module->is_loaded ||
            !module_covers(patched->module, address))
            continue;
        index =
            search_last_up_to(address, patched->functions, patched->plan.count, function_address);
        *moved = &patched->plan.functions[index].moved;
        return patched->functions[index].treatment ? &patched->functions[index] : NULL;
    }
    return NULL;
}

bool patched_modules_cover(uintptr_t address)
{
    const struct moved_code *moved;
    const struct patched_function *function = find_function(address, &moved);

    return function && function->address == address;
}

bool patched_modules_follow_moved_call(uintptr_t address, size_t bytes)
{
    const struct moved_code *moved;
    const struct patched_function *function = find_function(address, &moved);

    return function && address - (function->address + moved->start + moved->bytes) < bytes &&
           moved_code_has_call(moved);
}

uintptr_t patched_modules_original_address(uintptr_t address, uint32_t *pushed_bytes)
{
    uintptr_t original = 0;

    FOR_EACH_PATCHED (patched) {
        if ((original = stubs_original_address(patched, address, pushed_bytes)))
            break;
    }
    return original;
}

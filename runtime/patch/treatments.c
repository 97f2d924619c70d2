#include "patch/treatments.h"

#include "arch/code.h"
#include "common/base/pattern.h"
#include "filter/exclude.h"
#include "filter/patch_choice.h"
#include "modules/loader.h"
#include "os/os.h"
#include "patch/stubs.h"
#include "process/settings.h"

enum { RUNTIME_CALLEES_MAX = 64 };

/* The functions of a module that the runtime calls while it records, or on its own threads. */
struct runtime_callees {
    uintptr_t addresses[RUNTIME_CALLEES_MAX];
    size_t count;
};

static void add_callee(struct runtime_callees *callees, const struct module *module, void *address)
{
    if (module_covers(module, (uintptr_t)address) && callees->count < RUNTIME_CALLEES_MAX)
        callees->addresses[callees->count++] = (uintptr_t)address;
}

static void find_runtime_callees(const struct module *module, struct runtime_callees *callees)
{
    static const char *const looked_up[] = {"clock_gettime",   "clone", "pthread_setspecific",
                                            "_dl_find_object", "_exit", "execve",
                                            "execveat"};
    const struct module *runtime = modules_find((uintptr_t)find_runtime_callees, 0);
    struct import import;

    /* The libraries within the runtime refer to the allocator, but never come to call it. */
    for (size_t position = 0; dynamic_next_import(&runtime->dynamic, &position, &import);) {
        if (!pattern_matches("*alloc", import.name) && strcmp(import.name, "free") != 0)
            add_callee(callees, module, *import.slot);
    }
    for (size_t i = 0; i < COUNT_OF(looked_up); i++)
        add_callee(callees, module, loader_find_in_libc(looked_up[i]));
}

static bool is_runtime_callee(const struct runtime_callees *callees, uintptr_t address)
{
    for (size_t i = 0; i < callees->count; i++) {
        if (callees->addresses[i] == address)
            return true;
    }
    return false;
}

static enum dwell_patch_reason find_reason(const struct patched_module *patched, size_t index,
                                           const struct runtime_callees *callees)
{
    const struct planned_function *planned = &patched->plan.functions[index];

    if (planned->reason != DWELL_PATCH_NONE && planned->reason != DWELL_PATCH_READS_RETURN_ADDRESS)
        return planned->reason;
    if (!stubs_can_replace(patched, index))
        return DWELL_PATCH_CODE_DIFFERS;
    if (is_runtime_callee(callees, patched->functions[index].address))
        return DWELL_PATCH_USED_BY_RUNTIME;
    if (arch_has_shadow_stack() && moved_code_has_call(&planned->moved))
        return DWELL_PATCH_SHADOW_STACK;
    return planned->reason;
}

static void choose(struct patched_module *patched, size_t index, struct capture *capture,
                   const struct runtime_callees *callees)
{
    struct patched_function *function = &patched->functions[index];
    enum dwell_patch_reason reason = find_reason(patched, index, callees);

    function->reason = (uint8_t)reason;
    /* Every function with hooks reads its return address, to pass it to them. */
    if (capture && capture->has_hooks && reason == DWELL_PATCH_READS_RETURN_ADDRESS)
        reason = DWELL_PATCH_NONE;
    if (reason == DWELL_PATCH_NONE && arch_has_shadow_stack())
        reason = DWELL_PATCH_SHADOW_STACK;
    if (capture)
        capture->reason = (uint8_t)reason;
    if (reason == DWELL_PATCH_NONE) {
        function->capture = capture;
        function->treatment =
            capture || patch_choice_is_always_timed(patched->module, function->address)
                ? PATCH_ALWAYS_TIMED
                : PATCH_BUDGETED;
    } else if (function->reason <= DWELL_PATCH_READS_RETURN_ADDRESS &&
               !patched->is_only_for_values) {
        function->treatment = PATCH_ONLY_COUNTED;
    }
}

void treatments_choose(struct patched_module *patched, struct captures *captures)
{
    struct runtime_callees callees = {0};

    find_runtime_callees(patched->module, &callees);
    for (size_t i = 0; i < patched->plan.count; i++) {
        uintptr_t address = patched->functions[i].address;
        struct capture *capture = captures_find(captures, address);

        if (settings.features & DWELL_FEATURE_FILTER && exclude_covers(address)) {
            if (capture)
                capture->reason = DWELL_PATCH_EXCLUDED;
        } else if (capture || !patched->is_only_for_values) {
            choose(patched, i, capture, &callees);
        }
    }
}

void treatments_describe(struct module *module, const struct patched_module *patched,
                         enum dwell_patch_reason reason)
{
    size_t count = patched ? patched->plan.count : 0, exception_count = 0;
    struct dwell_patch_exception *exceptions;
    struct dwell_patch *patch;

    for (size_t i = 0; i < count; i++)
        exception_count += patched->functions[i].reason != DWELL_PATCH_NONE;
    if (!(patch = arena_alloc(sizeof *patch + exception_count * sizeof *exceptions)))
        return;
    *patch = (struct dwell_patch){module->record.start, module->record.epoch, reason, 0, 0, 0, 0};
    exceptions = (void *)(patch + 1);
    for (size_t i = 0; i < count; i++) {
        const struct patched_function *function = &patched->functions[i];

        patch->functions += function->treatment || function->reason;
        patch->patched += function->treatment != PATCH_NONE;
        if (function->reason)
            exceptions[patch->exception_count++] = (struct dwell_patch_exception){
                (uint32_t)(function->address - module->record.start), function->reason};
    }
    /* Pairs with the load in drain/module_writer.c. */
    atomic_store(&module->patch, patch);
}

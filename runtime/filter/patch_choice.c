#include "filter/patch_choice.h"

#include "common/launch/system_path.h"
#include "filter/captures.h"
#include "filter/exclude.h"
#include "filter/patterns.h"
#include "filter/snapshot_rules.h"
#include "modules/imports.h"
#include "process/settings.h"

static INHERITED struct patterns asked_modules, timed_functions;
static INHERITED enum { UNKNOWN, WITH_HOOKS, WITHOUT_HOOKS } start;

bool patch_choice_start(void)
{
    return patterns_finish(&asked_modules, DWELL_SETTING_PATCH) &&
           patterns_finish(&timed_functions, DWELL_SETTING_TIME);
}

enum patch_choice patch_choice_of(const struct module *module)
{
    if (start == UNKNOWN)
        start = modules_any_instrumented() ? WITH_HOOKS : WITHOUT_HOOKS;
    /* The vDSO has no path. */
    if (!(settings.features & DWELL_FEATURE_PATCH) || module_is_runtime(module) ||
        imports_is_loader(module) || *module->path != '/')
        return PATCH_CHOICE_NO;
    if (!(module->record.flags & DWELL_MODULE_INSTRUMENTED)) {
        if (patterns_match_module(&asked_modules, module, false))
            return PATCH_CHOICE_ASKED;
        if (start == WITHOUT_HOOKS && !dwell_belongs_to_system(module->path))
            return PATCH_CHOICE_IF_IT_HAS_SYMBOLS;
    }
    return captures_are_wanted() ? PATCH_CHOICE_ONLY_FOR_VALUES : PATCH_CHOICE_NO;
}

bool patch_choice_has_patterns(void)
{
    return settings.features & DWELL_FEATURE_FILTER || patterns_exist(&asked_modules) ||
           patterns_exist(&timed_functions) || snapshot_rules_exist();
}

void patch_choice_prepare(void *data)
{
    struct module *module = data;

    exclude_prepare_module(module);
    if (!module->is_to_be_patched)
        return;
    patterns_match_module(&asked_modules, module, true);
    if (exclude_covers_module(module))
        return;
    /* Pairs with the load below. */
    atomic_store(&module->always_timed, patterns_find_functions(&timed_functions, module));
    snapshot_rules_prepare(module);
}

bool patch_choice_is_always_timed(const struct module *module, uintptr_t address)
{
    return function_set_has(atomic_load(&module->always_timed), address - module->record.bias) ||
           snapshot_rule_of_function(module, address);
}

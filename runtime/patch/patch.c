#include "patch/patch.h"

#include "arch/code.h"
#include "common/base/pattern.h"
#include "drain/module_writer.h"
#include "filter/exclude.h"
#include "filter/patch_choice.h"
#include "modules/loader.h"
#include "patch/stubs.h"
#include "process/message.h"
#include "process/mode.h"
#include "process/settings.h"
#include "record/slow_path.h"
#include "session/session.h"
#include "thread/counters.h"
#include "trampoline/sites.h"

#include <sys/single_threaded.h>

enum { RUNTIME_CALLEES_MAX = 64 };

/* Sequentially consistent, as is each `next`. */
static INHERITED struct patched_module *_Atomic first_patched;

#define FOR_EACH_PATCHED(patched)                                                                  \
    for (struct patched_module * (patched) = first_patched; patched; (patched) = (patched)->next)

struct job {
    struct module *module;
    enum patch_choice choice;
    bool has_run, is_debugged;
    struct plan plan;
};

static bool has_symbols(const struct elf_file *file)
{
    return elf_file_find_section(file, ".symtab") != NULL;
}

static void find_plan(void *data)
{
    struct job *job = data;
    struct elf_file code, debug;

    if (!elf_file_open(job->module, &code))
        return;
    job->is_debugged = os_is_being_debugged();
    if (has_symbols(&code)) {
        plan_find(job->module, &code, &code, &job->plan);
    } else if (job->choice != PATCH_CHOICE_ASKED) {
        job->plan.reason = DWELL_PATCH_NO_SYMBOLS;
    } else if (elf_file_open(job->module, &debug)) {
        elf_file_prefer_debug_file(job->module, &debug);
        plan_find(job->module, &code, &debug, &job->plan);
        elf_file_close(&debug);
    }
    elf_file_close(&code);
}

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

/* An excluded function keeps the treatment NONE and the reason NONE. */
static void choose_treatments(struct patched_module *patched)
{
    struct runtime_callees callees = {0};

    find_runtime_callees(patched->module, &callees);
    for (size_t i = 0; i < patched->plan.count; i++) {
        struct patched_function *function = &patched->functions[i];

        if (settings.features & DWELL_FEATURE_FILTER && exclude_covers(function->address))
            continue;
        function->reason = (uint8_t)find_reason(patched, i, &callees);
        if (function->reason == DWELL_PATCH_READS_RETURN_ADDRESS ||
            (function->reason == DWELL_PATCH_NONE && arch_has_shadow_stack()))
            function->treatment = PATCH_ONLY_COUNTED;
        else if (function->reason == DWELL_PATCH_NONE)
            function->treatment = patch_choice_is_always_timed(patched->module, function->address)
                                      ? PATCH_ALWAYS_TIMED
                                      : PATCH_BUDGETED;
    }
}

static bool is_stale(const struct patched_module *patched, const struct module *loaded)
{
    return !patched->functions || !patched->module->is_loaded || patched->module == loaded;
}

/* Finds the stubs that this build had when it was last loaded at this address. */
static struct patched_module *find_reusable(const struct module *module)
{
    FOR_EACH_PATCHED (patched) {
        if (patched->functions && is_stale(patched, module) &&
            patched->module->record.bias == module->record.bias &&
            strcmp(patched->module->record.key, module->record.key) == 0)
            return patched;
    }
    return NULL;
}

static struct patched_module *take_empty(struct module *module)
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

/* Makes the stubs, unless that returns a reason. */
static enum dwell_patch_reason make_stubs(struct job *job, struct patched_module **made)
{
    enum dwell_patch_reason reason;
    struct patched_module *patched;

    job->plan.reason = DWELL_PATCH_UNREADABLE;
    os_run_with_descriptors(find_plan, job);
    if (job->plan.reason != DWELL_PATCH_NONE || job->plan.count == 0 ||
        !(patched = take_empty(job->module))) {
        reason =
            job->plan.count > 0 && !job->plan.reason ? DWELL_PATCH_NO_MEMORY : job->plan.reason;
        plan_release(&job->plan);
        return reason ? reason : DWELL_PATCH_NO_SYMBOLS;
    }
    patched->module = job->module;
    patched->plan = job->plan;
    patched->keeps_calls = job->is_debugged;
    if (!sites_prepare())
        return DWELL_PATCH_NO_RIGHT;
    if ((reason = stubs_map(patched)))
        return reason;
    choose_treatments(patched);
    *made = patched;
    return stubs_write(patched);
}

/* Leaves a struct dwell_patch and its exceptions in the module. */
static void describe(struct module *module, const struct patched_module *patched,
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

static void write_on_drain(void *unused __attribute__((unused)))
{
    module_writer_update();
}

static bool still_has_jumps(const struct patched_module *patched)
{
    size_t index = 0;

    while (index < patched->plan.count && patched->functions[index].treatment == PATCH_NONE)
        index++;
    return index == patched->plan.count || !stubs_can_replace(patched, index);
}

static enum dwell_patch_reason apply(struct job *job, struct patched_module **patched)
{
    enum dwell_patch_reason reason = DWELL_PATCH_NONE;

    if (job->has_run && !__libc_single_threaded)
        return DWELL_PATCH_MAY_BE_RUNNING;
    /* libunwind calls much of libc from within the hooks. */
    if (settings.features & DWELL_FEATURE_UNWIND && module_covers(job->module, (uintptr_t)os_clone))
        return DWELL_PATCH_USED_BY_RUNTIME;
    if ((*patched = find_reusable(job->module)))
        (*patched)->module = job->module;
    else if ((reason = make_stubs(job, patched)))
        return reason;
    counters_prepare((*patched)->plan.count);
    modules_note_patching();
    job->module->stubs = (*patched)->stubs;
    job->module->stubs_end = (*patched)->stubs + (*patched)->stub_bytes;
    return stubs_write_jumps(*patched);
}

static void run_job(void *data)
{
    struct job *job = data;
    struct module *module = job->module;
    struct patched_module *patched = NULL;
    enum dwell_patch_reason reason;

    module->is_to_be_patched = true;
    if (patch_choice_has_patterns() && !session_run_on_drain(patch_choice_prepare, module))
        return;
    if (exclude_covers_module(module))
        return;
    reason = apply(job, &patched);
    if (reason && patched) {
        stubs_unmap(patched);
        module->stubs = module->stubs_end = NULL;
    }
    module->is_to_be_patched = reason == DWELL_PATCH_NONE;
    /* A stripped library is no news. */
    if (reason == DWELL_PATCH_NO_SYMBOLS && job->choice != PATCH_CHOICE_ASKED &&
        !(module->record.flags & DWELL_MODULE_MAIN))
        return;
    patched = reason ? NULL : patched;
    reason = !reason && arch_has_shadow_stack() ? DWELL_PATCH_SHADOW_STACK : reason;
    describe(module, patched, reason);
    if (reason == DWELL_PATCH_NO_RIGHT || reason == DWELL_PATCH_SHADOW_STACK)
        message_say(module->path, " cannot be timed: ", dwell_patch_reason_text(reason), ".", NULL);
    /* The symbols are saved now, since the file may be gone by the first call. */
    session_run_on_drain(write_on_drain, NULL);
}

void patch_module(struct module *module, bool has_run)
{
    struct job job = {.module = module, .choice = patch_choice_of(module), .has_run = has_run};
    const struct patched_module *patched = module->is_bound ? find_reusable(module) : NULL;
    bool had_drain = session_is_running();

    if (job.choice == PATCH_CHOICE_NO || session_has_stopped() ||
        (module->is_bound && (!patched || still_has_jumps(patched))))
        return;
    slow_path_run_as_overhead(run_job, &job);
    /* A process with nothing to record keeps no thread of ours. */
    if (!had_drain && !module->stubs && !pause_is_on() && session_is_running())
        session_run_parked(NULL, NULL);
}

bool patch_covers(uintptr_t address)
{
    FOR_EACH_PATCHED (patched) {
        size_t low = 0, high = patched->plan.count;

        if (!atomic_load(&patched->stub_bytes) || !patched->module->is_loaded ||
            !module_covers(patched->module, address))
            continue;
        while (high - low > 1) {
            size_t middle = (low + high) / 2;

            *(patched->functions[middle].address <= address ? &low : &high) = middle;
        }
        return patched->functions[low].address == address && patched->functions[low].treatment;
    }
    return false;
}

uintptr_t patch_original_address(uintptr_t address, uint32_t *pushed_bytes)
{
    uintptr_t original = 0;

    FOR_EACH_PATCHED (patched) {
        if ((original = stubs_original_address(patched, address, pushed_bytes)))
            break;
    }
    return original;
}

#include "patch/patch.h"

#include "arch/code.h"
#include "drain/module_writer.h"
#include "filter/exclude.h"
#include "filter/patch_choice.h"
#include "patch/patched_modules.h"
#include "patch/stubs.h"
#include "patch/treatments.h"
#include "process/message.h"
#include "process/mode.h"
#include "process/settings.h"
#include "record/slow_path.h"
#include "session/session.h"
#include "thread/counters.h"
#include "trampoline/sites.h"

#include <sys/single_threaded.h>

struct job {
    struct module *module;
    enum patch_choice choice;
    bool has_run, is_debugged;
    struct captures *captures;
    struct plan plan;
    struct patched_module *patched;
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
    } else if (job->choice != PATCH_CHOICE_ASKED && !job->captures) {
        job->plan.reason = DWELL_PATCH_NO_SYMBOLS;
    } else if (elf_file_open(job->module, &debug)) {
        if (job->choice != PATCH_CHOICE_ASKED)
            job->choice = PATCH_CHOICE_ONLY_FOR_VALUES;
        elf_file_prefer_debug_file(job->module, &debug);
        plan_find(job->module, &code, &debug, &job->plan);
        elf_file_close(&debug);
    }
    elf_file_close(&code);
}

/* Each of the steps below returns why the module is left alone, or DWELL_PATCH_NONE. */

/* Sets `job->patched`, which then owns the plan. */
static enum dwell_patch_reason take_plan(struct job *job)
{
    job->plan.reason = DWELL_PATCH_UNREADABLE;
    os_run_with_descriptors(find_plan, job);
    if (job->plan.reason)
        return job->plan.reason;
    if (job->plan.count == 0)
        return DWELL_PATCH_NO_SYMBOLS;
    if (!(job->patched = patched_modules_take_empty(job->module)))
        return DWELL_PATCH_NO_MEMORY;
    job->patched->module = job->module;
    job->patched->plan = job->plan;
    job->patched->is_only_for_values = job->choice == PATCH_CHOICE_ONLY_FOR_VALUES;
    job->patched->keeps_calls = job->is_debugged || job->patched->is_only_for_values;
    return DWELL_PATCH_NONE;
}

static enum dwell_patch_reason make_stubs(struct job *job)
{
    enum dwell_patch_reason reason = take_plan(job);

    if (reason) {
        plan_release(&job->plan);
        return reason;
    }
    if ((reason = sites_prepare()) || (reason = stubs_map(job->patched)))
        return reason;
    treatments_choose(job->patched, job->captures);
    return stubs_write(job->patched);
}

static enum dwell_patch_reason apply(struct job *job)
{
    enum dwell_patch_reason reason = DWELL_PATCH_NONE;

    if (job->has_run && !__libc_single_threaded)
        return DWELL_PATCH_MAY_BE_RUNNING;
    /* libunwind calls much of libc from within the hooks. */
    if (settings.features & DWELL_FEATURE_UNWIND && module_covers(job->module, (uintptr_t)os_clone))
        return DWELL_PATCH_USED_BY_RUNTIME;
    if ((job->patched = patched_modules_find_reusable(job->module)))
        job->patched->module = job->module;
    else if ((reason = make_stubs(job)))
        return reason;
    job->module->is_to_be_patched = !job->patched->is_only_for_values;
    if (job->module->is_to_be_patched) {
        counters_prepare(job->patched->plan.count);
        modules_note_patching();
    }
    job->module->stubs = job->patched->stubs;
    job->module->stubs_end = job->patched->stubs + job->patched->stub_bytes;
    return stubs_write_jumps(job->patched);
}

static void undo(struct job *job)
{
    if (job->patched) {
        stubs_unmap(job->patched);
        job->module->stubs = job->module->stubs_end = NULL;
    }
    job->patched = NULL;
    job->module->is_to_be_patched = false;
}

/* Tells the trace, and if need be the user. */
static void report(const struct job *job, enum dwell_patch_reason reason)
{
    struct module *module = job->module;

    for (uint32_t i = 0; job->captures && reason && i < job->captures->count; i++)
        job->captures->items[i].reason = (uint8_t)reason;
    if (job->captures)
        captures_publish(job->captures);
    /* A stripped library is no news. */
    if (reason == DWELL_PATCH_NO_SYMBOLS && job->choice != PATCH_CHOICE_ASKED &&
        !(module->record.flags & DWELL_MODULE_MAIN))
        return;
    if (!reason && arch_has_shadow_stack())
        reason = DWELL_PATCH_SHADOW_STACK;
    if (job->patched ? !job->patched->is_only_for_values
                     : job->choice != PATCH_CHOICE_ONLY_FOR_VALUES)
        treatments_describe(module, job->patched, reason);
    if (reason == DWELL_PATCH_NO_RIGHT || reason == DWELL_PATCH_NO_MEMORY ||
        reason == DWELL_PATCH_SHADOW_STACK)
        message_say(module->path, " cannot be timed: ", dwell_patch_reason_text(reason), ".", NULL);
    /* The symbols are saved now, since the file may be gone by the first call. */
    session_run_on_drain(module_writer_update, NULL);
}

static struct captures *plan_captures(struct module *module)
{
    struct capture_request request = {module, module_has_own_events(module), false};

    return captures_are_wanted() && session_run_on_drain(captures_match, &request) &&
                   request.has_match
               ? captures_plan(&request)
               : NULL;
}

static void run_job(void *data)
{
    struct job *job = data;
    enum dwell_patch_reason reason;

    job->module->is_to_be_patched = job->choice != PATCH_CHOICE_ONLY_FOR_VALUES;
    if (patch_choice_has_patterns() && !session_run_on_drain(patch_choice_prepare, job->module))
        return;
    if (exclude_covers_module(job->module))
        return;
    /* Stubs that are used again still have their captures. */
    if (!patched_modules_find_reusable(job->module) &&
        !(job->captures = plan_captures(job->module)) && !job->module->is_to_be_patched)
        return;
    if ((reason = apply(job)))
        undo(job);
    report(job, reason);
}

static bool still_has_jumps(const struct patched_module *patched)
{
    size_t index = 0;

    while (index < patched->plan.count && patched->functions[index].treatment == PATCH_NONE)
        index++;
    return index == patched->plan.count || !stubs_can_replace(patched, index);
}

void patch_module(struct module *module, bool has_run)
{
    struct job job = {.module = module, .choice = patch_choice_of(module), .has_run = has_run};
    const struct patched_module *patched =
        module->is_bound ? patched_modules_find_reusable(module) : NULL;
    bool had_drain = session_is_running();

    if (job.choice == PATCH_CHOICE_NO || session_has_stopped() ||
        (module->is_bound && (!patched || still_has_jumps(patched))))
        return;
    slow_path_run_as_overhead(run_job, &job);
    /* A process with nothing to record keeps no thread of ours. */
    if (!had_drain && !module->stubs && !pause_is_on() && session_is_running())
        session_run_parked(NULL, NULL);
}

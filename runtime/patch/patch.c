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

/* Makes the stubs, unless that returns a reason. */
static enum dwell_patch_reason make_stubs(struct job *job, struct patched_module **made)
{
    enum dwell_patch_reason reason;
    struct patched_module *patched;

    job->plan.reason = DWELL_PATCH_UNREADABLE;
    os_run_with_descriptors(find_plan, job);
    if (job->plan.reason != DWELL_PATCH_NONE || job->plan.count == 0 ||
        !(patched = patched_modules_take_empty(job->module))) {
        reason =
            job->plan.count > 0 && !job->plan.reason ? DWELL_PATCH_NO_MEMORY : job->plan.reason;
        plan_release(&job->plan);
        return reason ? reason : DWELL_PATCH_NO_SYMBOLS;
    }
    patched->module = job->module;
    patched->plan = job->plan;
    patched->keeps_calls = job->is_debugged;
    *made = patched;
    if ((reason = sites_prepare()) || (reason = stubs_map(patched)))
        return reason;
    treatments_choose(patched);
    return stubs_write(patched);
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
    if ((*patched = patched_modules_find_reusable(job->module)))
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
    treatments_describe(module, patched, reason);
    if (reason == DWELL_PATCH_NO_RIGHT || reason == DWELL_PATCH_NO_MEMORY ||
        reason == DWELL_PATCH_SHADOW_STACK)
        message_say(module->path, " cannot be timed: ", dwell_patch_reason_text(reason), ".", NULL);
    /* The symbols are saved now, since the file may be gone by the first call. */
    session_run_on_drain(module_writer_update, NULL);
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

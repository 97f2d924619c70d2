#include "launch/summary.h"

#include "cli/messages.h"
#include "cli/suggestions.h"
#include "common/base/pattern.h"
#include "common/launch/system_path.h"
#include "output/info/snapshots.h"
#include "output/text.h"
#include "trace/directory.h"
#include "trace/open.h"
#include "trace/untraced.h"
#include "trace/values.h"
#include "trace/walk.h"

enum { PATTERNS_SHOWN = 5, UNTRACED_SHOWN = 5, SNAPSHOTS_SHOWN = 10 };

struct tally {
    int64_t calls, counted_calls, samples, elapsed_ns;
    int runs, processes, threads;
    bool has_hooks, has_libcalls, was_paused, has_loss, has_untraced_hooks;
    bool has_resumed_thread; /* Such a thread has a stack, even if it made no call. */
    bool has_waits;          /* A thread may have no calls, but have waited for a lock. */
    bool forbids_patching, could_patch, wants_samples;
    const struct process *last;    /* A script or `env` comes before the program that is meant. */
    const struct process *running; /* The last of those that have not ended. */
    const struct module
        *unpatched; /* A module that the runtime could not patch, if possible a program. */
};

static uint32_t patch_reason(const struct module *module)
{
    return g_array_index(module->patch_outcomes, struct patch_outcome, 0).reason;
}

static void tally_process(struct tally *tally, const struct process *process)
{
    tally->processes += process->threads->len > 0;
    tally->threads += (int)process->threads->len;
    tally->has_libcalls |= process->facts.features & DWELL_FEATURE_LIBCALLS;
    tally->has_waits |= process->facts.features & DWELL_FEATURE_LOCKS && process->threads->len > 0;
    tally->was_paused |= process->pauses->len > 0;
    tally->has_resumed_thread |=
        process->threads->len > 0 && process->pauses->len > 0 &&
        g_array_index(process->pauses, struct span, 0).end_ns < process->span.end_ns;
    tally->has_loss |= process->loss != DWELL_LOSS_NONE || process->lost_events > 0;
    if (process->ending == PROCESS_RUNNING)
        tally->running = process;
    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];

        tally->calls += (int64_t)thread->calls;
        tally->counted_calls += (int64_t)thread->counted_calls;
        tally->samples += (int64_t)thread->samples;
    }
    for (guint i = 0; i < process->mappings->len; i++) {
        const struct module *module = g_array_index(process->mappings, struct mapping, i).module;

        if (module->patch_outcomes->len == 0)
            continue;
        tally->could_patch |= patch_reason(module) == DWELL_PATCH_NONE;
        if (!module->is_patched && (module->is_main || !tally->unpatched))
            tally->unpatched = module;
    }
    tally->last = process;
    tally->wants_samples |= process_wants_samples(process);
    tally->forbids_patching |= !(process->facts.features & DWELL_FEATURE_PATCH);
    tally->has_hooks |= process_has_hooks(process);
}

static bool is_own_run(const struct recording *recording, uint64_t run)
{
    return run - recording->first_run < (uint64_t)recording->runs;
}

static struct tally tally_own_runs(const struct recording *recording, const struct trace *trace)
{
    struct tally tally = {0};

    for (guint i = 0; trace && i < trace->runs->len; i++) {
        const struct run *run = trace->runs->pdata[i];

        if (!is_own_run(recording, run->number))
            continue;
        tally.runs++;
        tally.elapsed_ns += run_elapsed_ns(run, trace->span);
        for (guint j = 0; j < run->processes->len; j++)
            tally_process(&tally, run->processes->pdata[j]);
    }
    return tally;
}

/* Returns a sentence for each program or library that could not be traced. Those that were built
 * with hooks come first, since the user meant to trace them. */
static GPtrArray *list_untraced(const struct recording *recording, struct tally *tally)
{
    g_autoptr(GPtrArray) paths = directory_list(recording->directory, NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; paths && i < paths->len; i++) {
        bool is_note = g_str_has_suffix(paths->pdata[i], DWELL_UNTRACED_SUFFIX);
        g_autofree struct dwell_untraced *note = is_note ? untraced_read(paths->pdata[i]) : NULL;
        g_autofree char *sentence =
            note && is_own_run(recording, note->run) ? untraced_describe(note) : NULL;

        if (!sentence || g_hash_table_contains(seen, sentence))
            continue;
        g_hash_table_add(seen, sentence);
        g_ptr_array_insert(sentences, note->has_hooks ? 0 : -1, g_steal_pointer(&sentence));
        tally->has_untraced_hooks |= note->has_hooks;
    }
    return sentences;
}

static void report_untraced(const GPtrArray *sentences)
{
    for (guint i = 0; i < MIN(sentences->len, UNTRACED_SHOWN); i++)
        cli_say("%s", (const char *)sentences->pdata[i]);
    if (sentences->len > UNTRACED_SHOWN)
        cli_say("%u more programs could not be traced", sentences->len - UNTRACED_SHOWN);
}

#define HOOKS_ADVICE "build with -finstrument-functions (see 'dwell flags'), or use --libcalls"

static bool was_asked_for(const struct recording *recording, const struct module *module)
{
    for (guint i = 0; i < recording->module_patterns; i++) {
        const char *pattern = recording->patch_patterns->pdata[i];

        if (pattern_matches(pattern, module->file_name) || pattern_matches(pattern, module->path))
            return true;
    }
    return false;
}

static char *explain_unpatched(const struct recording *recording, const struct module *module)
{
    uint32_t reason = patch_reason(module);
    g_autofree char *quoted = g_shell_quote(module->file_name);

    if (reason == DWELL_PATCH_NO_SYMBOLS && was_asked_for(recording, module))
        return g_strdup_printf("%s has no symbols, debug file or exports; install its debug "
                               "package, record a build that is not stripped, or use --libcalls",
                               module->name);
    if (reason == DWELL_PATCH_NO_SYMBOLS)
        return g_strdup_printf("%s is stripped; record a build that is not, or add --patch %s to "
                               "use its debug file or its exports",
                               module->name, quoted);
    if (reason == DWELL_PATCH_NONE)
        return g_strdup_printf(
            "no function of %s could be patched, and 'dwell info' says why; " HOOKS_ADVICE,
            module->name);
    return g_strdup_printf("%s was not patched, as %s; " HOOKS_ADVICE, module->name,
                           dwell_patch_reason_text(reason));
}

/* Why no code that ran was patched or had hooks. */
static char *explain_untraced_code(const struct recording *recording, const struct tally *tally)
{
    if (tally->forbids_patching)
        return g_strdup(
            "--no-patch was given, and no code that ran has hooks; leave it out, " HOOKS_ADVICE);
    if (tally->unpatched)
        return explain_unpatched(recording, tally->unpatched);
    if (!tally->last || !dwell_belongs_to_system(tally->last->program))
        return g_strdup(
            "no function ran that was patched or has hooks; 'dwell info' lists the modules");

    g_autofree char *quoted = g_shell_quote(tally->last->name);

    return g_strdup_printf("%s is in a system directory, where code is patched only on request; "
                           "add --patch %s, " HOOKS_ADVICE,
                           tally->last->program, quoted);
}

static char *explain_emptiness(const struct recording *recording, const struct tally *tally)
{
    if (tally->has_untraced_hooks)
        return g_strdup("the code with hooks could not be traced");
    if (tally->has_loss || tally->runs == 0)
        return g_strdup("the runtime could not start, or could not write the trace");
    if (tally->was_paused)
        return g_strdup("recording was paused; call dwell_resume() or run 'dwell resume'");
    if (recording->patterns->len > 0 &&
        (tally->has_hooks || tally->has_libcalls || tally->could_patch))
        return g_strdup("the filters left out every function that ran");
    if (tally->running)
        return g_strdup("the program has left processes running, which may still make some");
    return explain_untraced_code(recording, tally);
}

static void report_emptiness(const struct recording *recording, const struct tally *tally)
{
    g_autofree char *cause = explain_emptiness(recording, tally);

    cli_say("no calls were recorded: %s", cause);
}

/* The patterns from `first_function` on get suggestions of functions. */
static void report_unmatched(const GPtrArray *patterns, guint first_function, struct trace *trace)
{
    bool was_walked = false;
    int count = 0;

    for (guint i = 0; i < patterns->len; i++) {
        const char *pattern = patterns->pdata[i];
        g_autofree char *advice = NULL;

        if (g_hash_table_contains(trace->matched, pattern) || count++ >= PATTERNS_SHOWN)
            continue;
        if (i >= first_function) {
            if (!was_walked)
                walk_summarise_start(trace, &(struct query){0});
            was_walked = true;
            advice = suggest_functions(trace, pattern);
        }
        cli_say("the pattern '%s' matched nothing%s", pattern, advice ? advice : "");
    }
    if (count > PATTERNS_SHOWN)
        cli_say("%d more patterns matched nothing", count - PATTERNS_SHOWN);
}

static void report_missing_values(struct trace *trace)
{
    g_autoptr(GPtrArray) missing = variables_explain_missing(trace);

    for (guint i = 0; i < MIN(missing->len, PATTERNS_SHOWN); i++)
        cli_say("%s", (const char *)missing->pdata[i]);
    if (missing->len > PATTERNS_SHOWN)
        cli_say("'dwell info' lists %u more functions without values",
                missing->len - PATTERNS_SHOWN);
}

static void append_count(GString *line, int count, const char *plural)
{
    if (count > 1)
        g_string_append_printf(line, ", %s %s", text_count(count).text, plural);
}

static void report_tally(const struct recording *recording, const struct tally *tally,
                         const struct trace *trace)
{
    g_autofree char *calls = text_quantity(tally->calls, "call", "calls");
    g_autofree char *samples = text_quantity(tally->samples, "sample", "samples");
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "recorded %s to %s (%s", calls, recording->shown_directory,
                    text_duration(tally->elapsed_ns).text);
    if (tally->wants_samples)
        g_string_append_printf(line, ", %s", tally->samples > 0 ? samples : "no samples");
    append_count(line, tally->runs, "runs");
    append_count(line, tally->processes > tally->runs ? tally->processes : 0, "processes");
    append_count(line, tally->threads > tally->processes ? tally->threads : 0, "threads");
    if ((int)trace->runs->len > tally->runs)
        g_string_append_printf(line, "; %u runs in all", trace->runs->len);
    if (trace->event_bytes > 0)
        g_string_append_printf(line, ", %s of events", text_size((int64_t)trace->event_bytes).text);
    g_string_append_c(line, ')');
    if (tally->counted_calls > 0)
        g_string_append_printf(line, "; %s of them were only counted",
                               text_count(tally->counted_calls).text);
    cli_say("%s%s", line->str,
            tally->has_loss || tally->has_untraced_hooks ? "; some data is missing" : "");
    if (tally->running)
        cli_say("%s (pid %u) is still running, and adds its calls to the trace until it ends",
                tally->running->name, tally->running->facts.pid);
}

static void report_snapshots(const struct recording *recording, const struct tally *tally,
                             struct trace *trace)
{
    g_autoptr(GPtrArray) sentences =
        info_describe_snapshots(trace, recording->first_run, (uint64_t)recording->runs);

    for (guint i = 0; i < MIN(sentences->len, SNAPSHOTS_SHOWN); i++)
        cli_say("%s", (const char *)sentences->pdata[i]);
    if (sentences->len > SNAPSHOTS_SHOWN)
        cli_say("'dwell info --all' lists the other snapshots");
    if (sentences->len == 0 && !tally->running &&
        g_environ_getenv(recording->environment,
                         dwell_setting_variables[DWELL_SETTING_SNAPSHOT_IF]))
        cli_say("no call met --snapshot-if, so there is no snapshot");
}

void recording_summarise(struct recording *recording)
{
    struct dwell_untraced *program = &recording->inspection.result;

    program->run = recording->first_run;
    if (dwell_untraced_needs_note(program))
        untraced_write(program, recording->directory, NULL);

    g_autoptr(Trace) trace = trace_open((const char *const[]){recording->directory, NULL}, NULL);
    struct tally tally = tally_own_runs(recording, trace);
    g_autoptr(GPtrArray) untraced = list_untraced(recording, &tally);

    if (tally.runs == 0 && program->cause) {
        cli_say("no calls were recorded: %s %s", program->path,
                untraced_cause_text(program->cause));
        return;
    }
    if (trace && (tally.calls > 0 || tally.has_resumed_thread))
        report_tally(recording, &tally, trace);
    else
        report_emptiness(recording, &tally);
    if (tally.calls == 0 && tally.has_waits)
        cli_say("locks were recorded all the same; see 'dwell locks'");
    report_untraced(untraced);
    if (trace && tally.runs > 0)
        report_snapshots(recording, &tally, trace);
    if (trace && tally.runs > 0 && !tally.running) {
        report_unmatched(recording->patterns, recording->patterns->len, trace);
        report_unmatched(recording->patch_patterns, recording->module_patterns, trace);
        report_missing_values(trace);
    }
}

#include "launch/summary.h"

#include "cli/messages.h"
#include "output/text.h"
#include "trace/directory.h"
#include "trace/open.h"
#include "trace/untraced.h"

enum { PATTERNS_SHOWN = 5, UNTRACED_SHOWN = 5 };

struct tally {
    int64_t calls, elapsed_ns;
    int runs, processes, threads;
    bool has_hooks, has_libcalls, was_paused, has_loss, has_untraced_hooks, is_running;
    bool has_resumed_thread; /* Such a thread has a stack, even if it made no call. */
};

static void tally_process(struct tally *tally, const struct process *process)
{
    tally->processes += process->threads->len > 0;
    tally->threads += (int)process->threads->len;
    tally->has_libcalls |= process->facts.features & DWELL_FEATURE_LIBCALLS;
    tally->was_paused |= process->pauses->len > 0;
    tally->has_resumed_thread |=
        process->threads->len > 0 && process->pauses->len > 0 &&
        g_array_index(process->pauses, struct span, 0).end_ns < process->span.end_ns;
    tally->has_loss |= process->loss != DWELL_LOSS_NONE || process->lost_events > 0;
    tally->is_running |= process->ending == PROCESS_RUNNING;
    for (guint i = 0; i < process->threads->len; i++)
        tally->calls += (int64_t)((const struct thread *)process->threads->pdata[i])->calls;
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

static const char *explain_emptiness(const struct recording *recording, const struct tally *tally)
{
    if (tally->has_untraced_hooks)
        return "the code with hooks could not be traced";
    if (tally->has_loss || tally->runs == 0)
        return "the runtime could not start, or could not write the trace";
    if (tally->was_paused)
        return "recording was paused; call dwell_resume() or run 'dwell resume'";
    if (recording->patterns->len > 0 && (tally->has_hooks || tally->has_libcalls))
        return "the filters left out every function that ran";
    if (tally->is_running)
        return "the program has left processes running, which may still make some";
    return "no code that ran was built with -finstrument-functions; rebuild with it (see 'dwell "
           "flags'), or use --libcalls";
}

static void report_unmatched(const GPtrArray *patterns, const struct trace *trace)
{
    int count = 0;

    for (guint i = 0; i < patterns->len; i++) {
        if (!g_hash_table_contains(trace->matched, patterns->pdata[i]) && count++ < PATTERNS_SHOWN)
            cli_say("the pattern '%s' matched nothing", (const char *)patterns->pdata[i]);
    }
    if (count > PATTERNS_SHOWN)
        cli_say("%d more patterns matched nothing", count - PATTERNS_SHOWN);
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
    g_autoptr(GString) line = g_string_new(NULL);

    g_string_printf(line, "recorded %s to %s (%s", calls, recording->shown_directory,
                    text_duration(tally->elapsed_ns).text);
    append_count(line, tally->runs, "runs");
    append_count(line, tally->processes > tally->runs ? tally->processes : 0, "processes");
    append_count(line, tally->threads > tally->processes ? tally->threads : 0, "threads");
    if ((int)trace->runs->len > tally->runs)
        g_string_append_printf(line, "; %u runs in all", trace->runs->len);
    if (trace->event_bytes > 0)
        g_string_append_printf(line, ", %s of events", text_size((int64_t)trace->event_bytes).text);
    cli_say("%s)%s%s", line->str,
            tally->has_loss || tally->has_untraced_hooks ? "; some data is missing" : "",
            tally->is_running ? "; some processes are still running" : "");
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
        cli_say("no calls were recorded: %s", explain_emptiness(recording, &tally));
    report_untraced(untraced);
    if (trace && tally.runs > 0 && !tally.is_running)
        report_unmatched(recording->patterns, trace);
}

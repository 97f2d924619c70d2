/* What `record` says when the program has ended. No event is read for it. */
#include "cmd/record.h"

#include "output/text.h"
#include "symbols/image.h"
#include "trace/trace.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { PATTERNS_SHOWN = 5 };

struct tally {
    int64_t calls, elapsed_ns;
    int runs, processes, threads;
    bool has_hooks, has_libcalls, was_paused, has_loss, is_running;
};

static void tally_process(struct tally *tally, const struct process *process)
{
    tally->processes += process->threads->len > 0;
    tally->threads += (int)process->threads->len;
    tally->has_libcalls |= process->facts.features & DWELL_FEATURE_LIBCALLS;
    tally->was_paused |= process->pauses->len > 0;
    tally->has_loss |= process->loss != DWELL_LOSS_NONE || process->lost_events > 0;
    tally->is_running |= process->ending == PROCESS_RUNNING;
    for (guint i = 0; i < process->threads->len; i++)
        tally->calls += (int64_t)((const struct thread *)process->threads->pdata[i])->calls;
    for (guint i = 0; i < process->mappings->len; i++)
        tally->has_hooks |=
            g_array_index(process->mappings, struct mapping, i).module->is_instrumented;
}

static struct tally tally_own_runs(const struct recording *recording, const struct trace *trace)
{
    struct tally tally = {0};

    for (guint i = 0; trace && i < trace->runs->len; i++) {
        const struct run *run = trace->runs->pdata[i];

        if (run->number - recording->first_run >= (uint64_t)recording->runs)
            continue;
        tally.runs++;
        tally.elapsed_ns += run_elapsed_ns(run, trace->span);
        for (guint j = 0; j < run->processes->len; j++)
            tally_process(&tally, run->processes->pdata[j]);
    }
    return tally;
}

static bool gains_privilege(const char *path)
{
    struct stat file;

    return stat(path, &file) == 0 &&
           ((file.st_mode & S_ISUID && file.st_uid != getuid()) ||
            (file.st_mode & S_ISGID && file.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static const char *explain_emptiness(const struct recording *recording, const struct tally *tally,
                                     const char *program_path)
{
    g_autoptr(Image) image = image_open(program_path, NULL, NULL);

    if (image && !image_has_interpreter(image))
        return "the program is statically linked, so nothing can be preloaded; link it without "
               "-static";
    if (gains_privilege(program_path))
        return "the program is setuid or setgid or has capabilities, so the loader ignores "
               "LD_PRELOAD; record a plain copy of it";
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
    cli_say("%s)%s%s", line->str, tally->has_loss ? "; some data is missing" : "",
            tally->is_running ? "; some processes are still running" : "");
}

void recording_summarise(const struct recording *recording, const char *program_path)
{
    g_autoptr(Trace) trace = trace_open((const char *const[]){recording->directory, NULL}, NULL);
    struct tally tally = tally_own_runs(recording, trace);

    if (trace && tally.calls > 0)
        report_tally(recording, &tally, trace);
    else
        cli_say("no calls were recorded: %s", explain_emptiness(recording, &tally, program_path));
    if (trace && tally.runs > 0 && !tally.is_running)
        report_unmatched(recording->patterns, trace);
}

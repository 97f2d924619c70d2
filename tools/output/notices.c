#include "output/notices.h"

#include "symbols/names.h"

#include <stdlib.h>
#include <string.h>

/* Hooks that cost less than HOOKS_NS_MIN in all are not worth a notice. */
enum { HOOKS_NS_MIN = 1000000, SLOWDOWN_SHOWN_MAX = 100 };

/* The machine counts as busy if threads waited for a core for at least RUNNABLE_NS_MIN, and for at
 * least 1/BUSY_DIVISOR of the time that they ran. */
enum { RUNNABLE_NS_MIN = 20000000, BUSY_DIVISOR = 5 };
enum { COARSE_TRUSTED_NS = 10 * DWELL_CPU_STEP_NS };

static void add_distortion(GPtrArray *notices, const struct trace *trace,
                           const struct walk_summary *summary)
{
    int64_t own_ns = MAX(summary->cpu_ns - (summary->is_raw ? summary->hooks_ns : 0), 1);
    double slowdown = 1 + (double)summary->hooks_ns / (double)own_ns;

    if (summary->hooks_ns < MAX(own_ns, HOOKS_NS_MIN))
        return;
    text_list_add(notices,
                  "Tracing changed this program: with the %s of its tiny functions it took at "
                  "least %d times the CPU time. Times can be several times too long or too short, "
                  "even with that cost taken out. For true times, %s.",
                  trace_is_only_patched(trace) ? "timing" : "hooks",
                  (int)MIN(slowdown, SLOWDOWN_SHOWN_MAX),
                  trace_is_only_patched(trace)
                      ? "record with a lower --budget and less --time"
                      : "record the plain release build, without -finstrument-functions, or run "
                        "'dwell tune' and rebuild as it says");
}

/* A self time is marked once this part of it may be that of counted callees. */
enum { HELD_DIVISOR = 20 };

/* The marks of counting on a self time already say that most of it may be missing, or another's. */
char notices_mark_time(const struct profile_sums *sums, bool is_self, struct duration time)
{
    bool is_doubtful = duration_is_doubtful(time);

    if (profile_sums_is_sampled(sums, time))
        return is_doubtful ? MARK_DOUBTFUL : MARK_ESTIMATED;
    if (sums->counted.calls > 0 && (is_self || !is_doubtful))
        return MARK_ESTIMATED;
    if (is_self && sums->counted.held_most_ns > sums->self.wall_ns / HELD_DIVISOR)
        return MARK_HOLDS_COUNTED;
    if (is_doubtful)
        return MARK_DOUBTFUL;
    return sums->has_inexact_calls ? MARK_ESTIMATED : 0;
}

char notices_mark_calls(const struct profile_sums *sums)
{
    return sums->has_inexact_calls && !profile_sums_lack_calls(sums) ? MARK_ESTIMATED : 0;
}

struct short_text notices_text_calls(uint64_t calls, bool is_inexact)
{
    struct short_text text = text_calls(calls);

    if (is_inexact)
        g_strlcat(text.text, (const char[]){MARK_ESTIMATED, '\0'}, sizeof text.text);
    return text;
}

char *notices_time_option(const struct function *function)
{
    g_autofree char *name = name_short(function->symbol);
    g_autofree char *word = text_shell_word(name);

    return function_can_be_timed(function) ? g_strconcat("--time ", word, NULL) : NULL;
}

static void add_counted(GPtrArray *notices, struct trace *trace, const struct walk_summary *summary)
{
    guint named = summary->counted_functions <= MOST_COUNTED ? summary->counted_functions : 1;
    guint others = summary->counted_functions - named;
    g_autofree char *more = text_quantity(others, "more function", "more functions");
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) options = g_string_new(NULL);

    for (guint i = 0; i < named; i++) {
        const struct function *function = trace_function(trace, summary->most_counted[i]);
        g_autofree char *name = text_printable(function_name(trace, function));
        g_autofree char *option = notices_time_option(function);

        g_string_append_printf(names, "%s%s", i ? " and " : "", name);
        if (option)
            g_string_append_printf(options, " %s", option);
    }
    if (others > 0)
        g_string_append_printf(names, " and %s", more);
    /* A profile has their time already. Timing the most called function would distort the run. */
    if (summary->is_divided) {
        text_list_add(notices, "Some calls of %s were only counted.", names->str);
        return;
    }
    if (trace->has_samples && others > 0)
        g_string_assign(options, options->len ? " --time NAME for one that you need"
                                              : " --time NAME for one of the others");
    g_string_append(names, " were only counted");
    /* With samples, a list of calls has no marks and a profile holds nothing in callers. */
    if (summary->wants_samples || !trace->has_samples)
        g_string_append_printf(names, " (%c), in their callers' self time (%c)", MARK_ESTIMATED,
                               MARK_HOLDS_COUNTED);
    text_list_add(notices, "Some calls of %s. Lists and timelines lack them%s%s.", names->str,
                  options->len ? ": record with" : ": 'dwell info' says why", options->str);
}

static void add_untimed_match(GPtrArray *notices, struct trace *trace,
                              const struct walk_summary *summary)
{
    const struct function *function = trace_function(trace, summary->untimed_match);
    g_autofree char *name = text_printable(function_name(trace, function));
    g_autofree char *option = function->module && function->module->is_patched && !function->inlined
                                  ? notices_time_option(function)
                                  : NULL;

    text_list_add(notices, "%s has calls that were not timed. %s (%c).%s%s%s", name,
                  summary->is_divided
                      ? "Samples tell what ran under those, so the figures of its callees are "
                        "estimates"
                      : "What those called is missing here, so the figures of its callees are too "
                        "low",
                  MARK_ESTIMATED, option ? " Record with " : "", option ? option : "",
                  option ? " to follow them all." : "");
}

static void add_under(GPtrArray *notices, struct trace *trace, const struct walk_summary *summary)
{
    if (summary->untimed_match)
        add_untimed_match(notices, trace, summary);
    else if (summary->inexact)
        text_list_add(notices,
                      "With --under, the counts of functions that were only counted are estimates "
                      "(%c), and a rare callee may be missing. Recording with --time NAME makes a "
                      "count exact.",
                      MARK_ESTIMATED);
    else if (summary->is_under && summary->share_base_ns == 0 && trace->has_samples &&
             !summary->is_divided)
        text_list_add(notices, "No timed call matches --under. Only report, tree and other sums "
                               "have the functions that samples show.");
}

/* With fewer samples, even a function with a quarter of the time may be off by half. */
enum { USEFUL_SAMPLES_MIN = 100 };
/* Even the slowest kernel tick gives samples within this CPU time, if any are taken. */
enum { SURELY_SAMPLED_NS = 200000000 };

static void add_few_samples(GPtrArray *notices, const struct trace *trace,
                            const struct walk_summary *summary)
{
    g_autofree char *samples = text_quantity((int64_t)summary->samples, "sample", "samples");
    /* Repeating the run is no help to someone who looks at a part of it. */
    bool is_part = summary->range.start_ns > 0 || summary->range.end_ns < trace->span.end_ns ||
                   trace_is_running(trace);

    if (summary->samples == 0 && summary->cpu_ns / MAX(summary->threads, 1) >= SURELY_SAMPLED_NS)
        text_list_add(notices, "No samples could be taken, as under gVisor, so the time of "
                               "libraries is in their callers' self time.");
    else if (summary->samples < USEFUL_SAMPLES_MIN)
        text_list_add(notices, "%s is too short to divide by samples: %s of CPU time gave %s.%s",
                      is_part ? "This part of the run" : "The run",
                      text_duration(summary->cpu_ns).text, summary->samples ? samples : "none",
                      is_part ? "" : " 'dwell record --repeat N' pools the samples of N runs.");
}

static void add_busy_machine(GPtrArray *notices, const struct walk_summary *summary)
{
    int64_t running_ns = summary->cpu_ns + (summary->is_raw ? 0 : summary->hooks_ns);

    if (summary->runnable_ns < MAX(running_ns / BUSY_DIVISOR, RUNNABLE_NS_MIN))
        return;
    text_list_add(notices,
                  "The machine was busy: preemption alone made threads wait %s for a core, while "
                  "they ran for %s. That lengthens wall times and waits; CPU times are steadier.",
                  text_duration(summary->runnable_ns).text, text_duration(running_ns).text);
}

char *notice_of_unsplit_waits(const struct walk_summary *summary)
{
    enum { UNSPLIT_DIVISOR = 20 };

    if (summary->unsplit_ns <= summary->wait_ns / UNSPLIT_DIVISOR)
        return NULL;
    return g_strdup_printf(
        "%s of waiting counts as blocked, but some may have been for a core: the "
        "kernel could not be asked in time, as when a thread ends right after it.",
        text_duration(summary->unsplit_ns).text);
}

bool notices_cpu_time_is_coarse(const struct trace *trace, int64_t time_ns)
{
    return trace_has_cpu_time(trace) && trace->features & DWELL_FEATURE_COARSE_CPU &&
           time_ns < COARSE_TRUSTED_NS;
}

static void add_coarse_cpu_clock(GPtrArray *notices)
{
    text_list_add(notices,
                  "CPU and waiting times are rough: they were recorded with a CPU clock that moves "
                  "in steps of %s, as under gVisor. Those under %s may be far off (%c).",
                  text_duration(DWELL_CPU_STEP_NS).text, text_duration(COARSE_TRUSTED_NS).text,
                  MARK_FEW_TICKS);
}

enum { NEGLIGIBLE_GAP_DIVISOR = 50 };

static const char *cause_of_gaps(const struct trace *trace)
{
    return trace->features & DWELL_FEATURE_KEEP_LAST ? "it was dropped by --keep-last, or paused"
                                                     : "recording was paused";
}

static void add_gaps(GPtrArray *notices, const struct trace *trace, struct span range)
{
    int64_t left_out_ns = range.end_ns - range.start_ns;
    bool has_gaps = false;

    for (guint i = 0; i < trace->runs->len; i++) {
        const struct run *run = trace->runs->pdata[i];

        has_gaps |= run->gaps->len > 0;
        left_out_ns -= run_elapsed_ns(run, range);
    }
    if (has_gaps && left_out_ns > 0)
        text_list_add(notices, "%s of the run is left out: %s.", text_duration(left_out_ns).text,
                      cause_of_gaps(trace));
}

/* With --keep-last, a parent process that makes few calls retains all of its events. The run then
 * has no gap, although its worker processes have. */
static void add_gaps_of_processes(GPtrArray *notices, const struct trace *trace,
                                  const struct walk_summary *summary)
{
    struct span range = summary->range;
    int64_t most_ns = 0, count = 0;

    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];
        int64_t missing_ns = process->threads->len ? process_missing_ns(process, range) : 0;

        /* Each process sees a pause at a slightly different time, so small gaps do not count. */
        count += missing_ns > run_elapsed_ns(process->run, range) / NEGLIGIBLE_GAP_DIVISOR;
        most_ns = MAX(most_ns, missing_ns);
    }
    if (count > 0)
        text_list_add(notices,
                      "In %s of the processes, up to %s is left out that others have: %s. %s "
                      "cover only the rest.",
                      text_count(count).text, text_duration(most_ns).text, cause_of_gaps(trace),
                      summary->has_earlier_calls ? "Times" : "Calls and times");
}

static bool lacks_earlier_calls(const struct trace *trace, struct span range)
{
    for (guint i = 0; i < trace->processes->len; i++) {
        const struct process *process = trace->processes->pdata[i];

        if (process->earlier_calls->len > 0 && range.start_ns < process->kept_from_ns)
            return true;
    }
    return false;
}

GPtrArray *notices_create(struct trace *trace, const struct walk_summary *summary)
{
    GPtrArray *notices = g_ptr_array_new_with_free_func(g_free);

    if (trace_has_wall_time(trace))
        add_distortion(notices, trace, summary);
    if (summary->counted_functions > 0)
        add_counted(notices, trace, summary);
    add_under(notices, trace, summary);
    if (trace->calls > 0)
        add_busy_machine(notices, summary);
    if (notices_cpu_time_is_coarse(trace, 0))
        add_coarse_cpu_clock(notices);
    add_gaps(notices, trace, summary->range);
    add_gaps_of_processes(notices, trace, summary);
    if (summary->has_earlier_calls)
        text_list_add(notices, "%s", NOTICE_EARLIER_CALLS);
    else if (lacks_earlier_calls(trace, summary->range))
        text_list_add(notices, "These counts are only of the part that --keep-last kept. A plain "
                               "'dwell report' adds the earlier calls.");
    if (summary->wants_samples && (summary->cpu_ns > 0 || !summary->is_under))
        add_few_samples(notices, trace, summary);
    return notices;
}

void notices_write(FILE *stream, struct trace *trace, const struct query *query,
                   const struct walk_summary *summary)
{
    g_autoptr(GPtrArray) notices = notices_create(trace, summary);

    if (query->range.start_ns || query->range.end_ns)
        text_list_add(notices, "This is from %s to %s of the trace.",
                      text_duration(summary->range.start_ns).text,
                      text_duration(summary->range.end_ns).text);
    for (guint i = 0; i < notices->len; i++)
        text_wrap(stream, notices->pdata[i], 0, text_columns(stream));
}

char **notices_wrap(const GPtrArray *notices, int width)
{
    char *text = NULL, **lines;
    size_t bytes;
    FILE *stream = open_memstream(&text, &bytes);

    for (guint i = 0; i < notices->len; i++)
        text_wrap(stream, notices->pdata[i], 0, width);
    fclose(stream);
    lines = g_strsplit(g_strchomp(text), "\n", 0);
    free(text);
    return lines;
}

char *notice_of_idle_threads(const struct walk_summary *summary, const char *where)
{
    g_autofree char *threads = text_quantity(summary->idle_threads, "thread", "threads");

    if (summary->idle_threads == 0)
        return NULL;
    return g_strdup_printf("%s only waited%s%s. That %s ranks last and is in no share (%c); --idle "
                           "counts it.",
                           threads, where ? ", in " : "", where ? where : "",
                           text_duration(summary->idle_ns).text, MARK_IDLE);
}

char *notice_of_samples(const struct walk_summary *summary)
{
    g_autofree char *samples = text_quantity((int64_t)summary->samples, "sample", "samples");

    if (summary->samples == 0)
        return NULL;
    return g_strdup_printf("%c marks an estimate from %s, and %c a time within its error.",
                           MARK_ESTIMATED, samples, MARK_DOUBTFUL);
}

const char *notices_advise_on_cost(const struct trace *trace)
{
    return trace_is_only_patched(trace) ? "Calls this short cannot be timed more closely."
                                        : "'dwell tune' says what to leave untraced.";
}

static void explain_marks(struct table *table, const struct trace *trace, bool is_divided,
                          bool has_paths)
{
    bool has_estimates = table_has_mark(table, MARK_ESTIMATED);

    if (table_has_mark(table, MARK_DOUBTFUL) && is_divided)
        table_note(
            table,
            "%c Within its error: it has too few samples, or its calls are too short to time.",
            MARK_DOUBTFUL);
    else if (table_has_mark(table, MARK_DOUBTFUL))
        table_note(table, "%c Within the error of %staking out the tracer's cost. %s",
                   MARK_DOUBTFUL, trace->counted_calls > 0 ? "spot checks, or of " : "",
                   notices_advise_on_cost(trace));
    if (has_estimates && trace->features & DWELL_FEATURE_THROTTLE)
        table_note(table, "%c Estimated from spot checks of its calls, under --throttle.",
                   MARK_ESTIMATED);
    if (has_estimates && is_divided)
        table_note(table, "%c From samples.%s", MARK_ESTIMATED,
                   has_paths && trace->counted_calls > 0
                       ? " After calls: an estimate of how many came that way."
                       : "");
    else if (has_estimates && trace->counted_calls > 0)
        table_note(table,
                   "%c Some calls were only counted. Self has only the timed ones; other times, "
                   "and who made the calls, are estimated from spot checks.",
                   MARK_ESTIMATED);
    if (table_has_mark(table, MARK_HOLDS_COUNTED))
        table_note(table, "%c Includes the time of callees that were only counted.",
                   MARK_HOLDS_COUNTED);
    if (table_has_mark(table, MARK_ONLY_SAMPLED))
        table_note(table, "%c %s", MARK_ONLY_SAMPLED, NOTICE_ONLY_SAMPLED);
}

void notices_explain_marks(struct table *table, const struct trace *trace, bool is_divided)
{
    explain_marks(table, trace, is_divided, false);
}

void notices_explain_marks_of_paths(struct table *table, const struct trace *trace, bool is_divided)
{
    explain_marks(table, trace, is_divided, true);
}

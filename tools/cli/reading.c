#include "cli/reading.h"

#include "cli/messages.h"
#include "cli/suggestions.h"
#include "output/notices.h"
#include "trace/directory.h"
#include "trace/thread_entry.h"

#include <unistd.h>

enum { SENTENCES_SHOWN = 10, PROGRESS_DELAY_US = 500000, PROGRESS_WIDTH = 30 };

char *reading_choose(const char *path, GError **error)
{
    if (path)
        return g_strdup(path);

    g_autoptr(GDir) directory = g_dir_open(".", 0, error);
    char *newest = NULL;
    int64_t newest_ns = 0;

    if (!directory)
        return NULL;
    for (const char *name; (name = g_dir_read_name(directory));) {
        /* File times are coarse, so DIR.old can look as new as DIR. DIR wins the tie. */
        int64_t ns = directory_modified_ns(name) - g_str_has_suffix(name, ".old");

        /* A snapshot is newer than its recording only until that writes again. */
        if (directory_is_snapshot(name))
            ns += INT64_MIN;
        if ((!newest || ns > newest_ns) && directory_is_trace(name)) {
            g_free(newest);
            newest = g_strdup(name);
            newest_ns = ns;
        }
    }
    if (newest)
        cli_say("reading %s", newest);
    else
        cli_fail(error, "there is no trace in this directory; name one, or make one with "
                        "'dwell record -- PROGRAM'");
    return newest;
}

static void show_progress(double fraction)
{
    static int64_t start_us;
    static bool is_shown;
    int filled = (int)(fraction * PROGRESS_WIDTH);
    char bar[PROGRESS_WIDTH + 1] = {0};

    if (start_us == 0)
        start_us = g_get_monotonic_time();
    if (fraction >= 1) {
        fputs(is_shown ? "\r\033[K" : "", stderr);
        is_shown = false;
    } else if (g_get_monotonic_time() - start_us > PROGRESS_DELAY_US) {
        for (int i = 0; i < PROGRESS_WIDTH; i++)
            bar[i] = i < filled ? '#' : '.';
        fprintf(stderr, "\rdwell: reading [%s] %2d%%", bar, (int)(fraction * 100));
        is_shown = true;
    }
}

struct trace *reading_open(char *const *paths, struct query *query, GError **error)
{
    if (query && query->range.end_ns != 0 && query->range.end_ns <= query->range.start_ns) {
        cli_misuse(error, "--to must be later than --from");
        return NULL;
    }

    g_autofree char *first = reading_choose(paths[0], error);
    const char *const only[] = {first, NULL};

    if (!first)
        return NULL;
    if (query && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0)
        query->progress = show_progress;

    struct trace *trace = trace_open(paths[0] ? (const char *const *)paths : only, error);

    if (trace && query && query->threads)
        trace_find_thread_entries(trace);
    return trace;
}

void reading_streams_to(FILE *stream, struct query *query)
{
    if (isatty(fileno(stream)))
        query->progress = NULL;
}

void reading_say_doubts(struct trace *trace, const struct walk_summary *summary)
{
    g_autoptr(GPtrArray) notices = notices_create(trace, summary);

    cli_say_each(notices);
}

void reading_give_notices(FILE *stream, enum table_format format, struct trace *trace,
                          const struct query *query, const struct walk_summary *summary)
{
    if (format_is_for_people(format))
        notices_write(stream, trace, query, summary);
    else if (format == FORMAT_CSV)
        reading_say_doubts(trace, summary);
}

const char *reading_advise_on_samples(const struct trace *trace)
{
    if (trace->has_samples)
        return "no sample fell in what was selected";
    if (!trace_has_cpu_time(trace))
        return "samples need the CPU clock, so record with --sample and without --clock";
    return "this trace has no samples, so record with --sample, for a second of CPU time or more";
}

void reading_say_if_empty(const struct trace *trace)
{
    if (trace->threads->len == 0)
        cli_say("this trace holds no calls");
}

static void say_sentences(const char *kind, const GPtrArray *sentences)
{
    for (guint i = 0; i < MIN(sentences->len, SENTENCES_SHOWN); i++)
        cli_say("%s: %s", kind, (const char *)sentences->pdata[i]);
    if (sentences->len > SENTENCES_SHOWN)
        cli_say("%s: and %u more, which 'dwell info --all' lists", kind,
                sentences->len - SENTENCES_SHOWN);
}

void reading_warn(const struct trace *trace)
{
    say_sentences("incomplete trace", trace->problems);
    say_sentences("warning", trace->warnings);
}

enum filter {
    FILTER_FUNCTION,
    FILTER_UNDER,
    FILTER_HIDE,
    FILTER_MODULE,
    FILTER_THREAD,
    FILTER_PROCESS
};

static bool matches_something(struct trace *trace, enum filter filter, char *pattern)
{
    char *only[] = {pattern, NULL};
    struct query query = {
        .functions = filter <= FILTER_HIDE ? only : NULL,
        .modules = filter == FILTER_MODULE ? only : NULL,
        .threads = filter == FILTER_THREAD ? only : NULL,
        .processes = filter == FILTER_PROCESS ? only : NULL,
    };

    for (guint i = 0; filter >= FILTER_THREAD && i < trace->threads->len; i++) {
        if (query_selects_thread(&query, trace->threads->pdata[i]))
            return true;
    }
    for (uint32_t id = 1; filter < FILTER_THREAD && id < trace_function_count(trace); id++) {
        if (query_visibility(&query, trace, trace_function(trace, id)) == VISIBILITY_SHOWN)
            return true;
    }
    return false;
}

struct unmatched {
    const char *option, *pattern;
    bool is_function;
};

static void say_unmatched(struct trace *trace, const struct query *query, struct unmatched filter)
{
    struct query all = query_without_filters(query);

    all.under = NULL;

    g_autofree char *inlined =
        filter.is_function ? suggest_inlined(trace, &all, filter.pattern) : NULL;
    g_autofree char *advice =
        filter.is_function && !inlined ? suggest_functions(trace, filter.pattern) : g_strdup("");

    if (inlined)
        cli_say("--%s %s", filter.option, inlined);
    else
        cli_say("--%s '%s' matches nothing in this trace%s", filter.option, filter.pattern, advice);
}

void reading_finish(struct trace *trace, const struct query *query)
{
    const struct {
        const char *option;
        char **patterns;
    } filters[] = {
        [FILTER_FUNCTION] = {"function", query->functions},
        [FILTER_UNDER] = {"under", query->under},
        [FILTER_HIDE] = {"hide", query->hidden},
        [FILTER_MODULE] = {"module", query->modules},
        [FILTER_THREAD] = {"thread", query->threads},
        [FILTER_PROCESS] = {"process", query->processes},
    };
    g_autoptr(GArray) unmatched = g_array_new(false, false, sizeof(struct unmatched));

    reading_warn(trace);
    if (query->shows_inlined && !trace->has_samples)
        cli_say("--inlined adds nothing; %s", reading_advise_on_samples(trace));
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        for (char **pattern = filters[i].patterns; pattern && *pattern; pattern++) {
            struct unmatched filter = {filters[i].option, *pattern, i <= FILTER_HIDE};

            if (!matches_something(trace, i, *pattern))
                g_array_append_val(unmatched, filter);
        }
    }
    /* Explaining one meets more functions, which the others must not be tried on. */
    for (guint i = 0; i < unmatched->len; i++)
        say_unmatched(trace, query, g_array_index(unmatched, struct unmatched, i));
    if (query->range.start_ns > trace->span.end_ns)
        cli_say("--from is past the end of this trace, which lasts %s",
                text_duration(trace->span.end_ns).text);
}

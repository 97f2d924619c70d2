/* dwell replay: what happened, in order? */
#include "cli/command.h"
#include "cli/destination.h"
#include "cli/pager.h"
#include "cli/reading.h"
#include "output/notices.h"
#include "output/replay_text.h"

#include <unistd.h>

static struct query query;
static int format, depth;
static int64_t min_duration_ns;
static char *output;
static bool wants_merged, wants_unfolded, wants_no_pager;

static const struct cli_option options[] = {
    {"merge", 0, OPTION_FLAG, &wants_merged, NULL, "Merge the threads by time", NULL},
    {"depth", 'd', OPTION_COUNT, &depth, "N", "Show only N levels", NULL},
    {"min-duration", 't', OPTION_DURATION, &min_duration_ns, "TIME", "Leave out shorter calls",
     NULL},
    {"no-fold", 0, OPTION_FLAG, &wants_unfolded, NULL, "Show each of a run of equal calls", NULL},
    {"no-pager", 0, OPTION_FLAG, &wants_no_pager, NULL, "Write straight to the terminal", NULL},
    QUERY_OPTIONS(query),
    FORMAT_OPTION(format),
    OUTPUT_OPTION(output),
    {0},
};

static int run(char **arguments, GError **error)
{
    struct replay_options replay = {depth, min_duration_ns, !wants_unfolded, wants_merged};
    g_autoptr(Trace) trace = reading_open(arguments, &query, error);

    if (!trace)
        return STATUS_FAILED;
    if (!trace_has_wall_time(trace) && (min_duration_ns > 0 || wants_merged))
        return cli_fail(error, "%s needs times; record the trace without --clock=none",
                        wants_merged ? "--merge" : "--min-duration");

    g_autoptr(Destination) destination = destination_open(output, error);
    if (!destination)
        return STATUS_FAILED;

    struct pager pager = output || wants_no_pager ? (struct pager){0} : pager_start();
    FILE *stream = pager.stream ? pager.stream : destination->stream;
    struct walk_summary summary = walk_summarise_start(trace, &query);
    /* On a terminal, doubts about the numbers come first. In a pipe or file the first lines are
     * calls, and the doubts go to stderr afterwards. */
    bool is_watched = format_is_for_people(format) && isatty(fileno(destination->stream));

    if (format_is_for_people(format))
        notices_write(stream, trace, &query,
                      is_watched ? &summary
                                 : &(struct walk_summary){.range = query_range(&query, trace)});
    if (format_is_for_people(format))
        replay_write_text(stream, text_wants_colour(destination->stream), trace, &query, &replay);
    else
        replay_write_rows(stream, format, trace, &query, &replay);

    /* If the reader quit early, the rest of the trace was never read, so we cannot say that a
     * filter matches nothing. */
    bool was_cut_short = ferror(stream);
    pager_finish(&pager);
    reading_say_if_empty(trace);
    if (!is_watched && !was_cut_short)
        reading_say_doubts(trace, &summary);
    if (was_cut_short)
        reading_warn(trace);
    else
        reading_finish(trace, &query);
    return destination_commit(destination, error) ? STATUS_OK : STATUS_FAILED;
}

const struct command replay_command = {
    .name = "replay",
    .summary = "Show the calls in the order in which they happened",
    .usage = "[TRACE...]",
    .description =
        "Prints entries and exits, indented by depth, with the wall and CPU time of each call. "
        "Consecutive calls of one function that have the same calls inside are folded into one, "
        "whose lines give counts and sums.\n\n"
        "On a terminal the output goes through $PAGER, or less. --from goes straight to its time, "
        "without reading what lies before.",
    .examples =
        (const struct example[]){
            {"dwell replay --depth 3 --min-duration 1ms", "An outline of the run."},
            {"dwell replay --merge --from 2.5s --to 2.501s",
             "What every thread did in one millisecond."},
            {0},
        },
    .options = options,
    .max_arguments = ARGUMENTS_ANY,
    .run = run,
};

/* dwell diff: what changed, and is it real? */
#include "cli/command.h"
#include "cli/comparing.h"
#include "cli/destination.h"
#include "output/diff_table.h"
#include "output/gate_text.h"

enum { UNSET = -1, ROWS_FOR_PEOPLE = 20, REASONS_SAID = 10 };

static struct query query;
static int metric = METRIC_NOT_GIVEN, limit = UNSET, format;
static double fail_percent = UNSET, effect_percent = UNSET, share_percent = UNSET;
static double drift_percent = UNSET;
static bool wants_tree;
static char *output;

static const struct cli_option options[] = {
    {"metric", 0, OPTION_CHOICE, &metric, "METRIC", "What is judged", metric_names},
    {"tree", 0, OPTION_FLAG, &wants_tree, NULL, "Compare call paths, not functions", NULL},
    {"fail-above", 0, OPTION_NUMBER, &fail_percent, "PERCENT",
     "Exit with 3 if something is slower by more, or 1 if it may be", NULL},
    {"min-effect", 0, OPTION_NUMBER, &effect_percent, "PERCENT",
     "Call a smaller change no change (default: 5)", NULL},
    {"min-share", 0, OPTION_NUMBER, &share_percent, "PERCENT",
     "Test only what takes this much of the time (default: 1)", NULL},
    {"max-drift", 0, OPTION_NUMBER, &drift_percent, "PERCENT",
     "How far the machine's speed may differ between batches (default: measured)", NULL},
    {"limit", 'n', OPTION_COUNT, &limit, "N", "Show N rows, or with 0 all (default: 20 in a table)",
     NULL},
    QUERY_OPTIONS(query),
    INLINED_OPTION(query),
    IDLE_OPTION(query),
    FORMAT_OPTION_WITH_MARKDOWN(format),
    OUTPUT_OPTION(output),
    {0},
};

static struct diff_options choose_options(void)
{
    struct diff_options chosen = DIFF_OPTIONS_DEFAULT;

    chosen.metric = metric_of_choice(MAX(metric, 0));
    if (effect_percent != UNSET)
        chosen.min_effect = effect_percent / 100;
    /* A limit below the smallest change that counts could otherwise never be exceeded. */
    if (fail_percent != UNSET)
        chosen.min_effect = MIN(chosen.min_effect, fail_percent / 100);
    if (share_percent != UNSET)
        chosen.min_share = share_percent / 100;
    if (drift_percent != UNSET)
        chosen.max_drift = drift_percent / 100;
    return chosen;
}

static void write_result(FILE *stream, const struct diff *diff, const struct diff_tree *tree,
                         const struct gate *gate, struct gate_reasons reasons)
{
    g_autoptr(Table) table = table_create(stream, format);

    if (limit == UNSET)
        limit = format_is_for_people(format) ? ROWS_FOR_PEOPLE : 0;
    if (gate)
        gate_note_reasons(table, format, reasons, fail_percent);
    diff_write(table, format, diff, tree, gate, limit);
    table_finish(table);
}

static int report_gate(const struct gate *gate, struct gate_reasons reasons, GError **error)
{
    bool has_failed = gate->result == GATE_FAILED;
    const GPtrArray *said = has_failed ? reasons.regressions : reasons.doubts;

    for (guint i = 0; i < MIN(said->len, REASONS_SAID); i++)
        cli_say("%s %g%%: %s", has_failed ? "above" : "undecided at", fail_percent,
                (const char *)said->pdata[i]);
    if (gate->result == GATE_UNDECIDED)
        return cli_fail(error, "--fail-above could not tell whether the limit is kept");
    return has_failed ? STATUS_REGRESSION : STATUS_OK;
}

static int run(char **arguments, GError **error)
{
    g_autoptr(Destination) destination = destination_open(output, error);
    g_autoptr(Trace) before =
        destination ? comparing_open(arguments[SIDE_BEFORE], &query, metric, error) : NULL;
    g_autoptr(Trace) after =
        before ? comparing_open(arguments[SIDE_AFTER], &query, metric, error) : NULL;
    struct diff_options chosen = choose_options();

    if (!after)
        return STATUS_FAILED;

    g_autoptr(Diff) diff = diff_create(before, after, &query, &chosen);
    if (!comparing_check(diff, arguments, &query, error))
        return STATUS_FAILED;

    g_autoptr(DiffTree) tree = wants_tree ? diff_tree_create(diff) : NULL;
    g_autoptr(Gate) gate =
        fail_percent != UNSET ? gate_create(diff, tree, fail_percent / 100) : NULL;
    g_autoptr(GPtrArray) regressions = gate ? gate_regressions(gate) : NULL;
    g_autoptr(GPtrArray) doubts = gate ? gate_doubts(gate, arguments) : NULL;
    struct gate_reasons reasons = {regressions, doubts};

    write_result(destination->stream, diff, tree, gate, reasons);
    if (!destination_commit(destination, error))
        return STATUS_FAILED;
    comparing_finish(diff, arguments, &query);
    return gate ? report_gate(gate, reasons, error) : STATUS_OK;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Show what changed between two traces, and whether it is real",
    .usage = "BEFORE AFTER",
    .description =
        "Lists functions by their change in self wall time, or in --metric, largest first. Total "
        "and Calls are changes too. Cause is the largest part of the change: the number of calls, "
        "or CPU time or waiting per call.\n\n"
        "Each run is one observation. With enough of them, such as 10 a side, a function is "
        "slower or faster if its change is more than noise. Otherwise it is untested. Let the runs "
        "of the two sides take turns, with 'dwell record --append', so that the machine's speed "
        "cannot differ between them.\n\n"
        "--fail-above also tests the sum of all functions, and new functions against those that "
        "they replace. It exits with 1 if it cannot tell, as when a large function measures above "
        "the limit but the runs vary too much to prove it.",
    .examples =
        (const struct example[]){
            {"dwell diff dwell.trace.old dwell.trace", "Compare the last two recordings."},
            {"dwell diff --fail-above 10 --format markdown base.trace new.trace",
             "Gate a pull request, and write its comment."},
            {"dwell diff --module 'plugin*' --metric total-per-call old.trace new.trace",
             "Judge a plugin, however often its host calls it."},
            {0},
        },
    .options = options,
    .min_arguments = SIDES,
    .max_arguments = SIDES,
    .run = run,
};

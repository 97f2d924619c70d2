/* dwell diff: what changed, and is it real? */
#include "cli/command.h"
#include "cli/comparing.h"
#include "cli/destination.h"
#include "output/diff_table.h"

#include <math.h>

enum { UNSET = -1, ROWS_FOR_PEOPLE = 20, REGRESSIONS_SAID = 10 };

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
     "Exit with 3 if something is significantly slower by more", NULL},
    {"min-effect", 0, OPTION_NUMBER, &effect_percent, "PERCENT",
     "Call a smaller change no change (default: 5)", NULL},
    {"min-share", 0, OPTION_NUMBER, &share_percent, "PERCENT",
     "Test only what takes this much of the time (default: 1)", NULL},
    {"max-drift", 0, OPTION_NUMBER, &drift_percent, "PERCENT",
     "The most that the machine's speed may have moved (default: estimated)", NULL},
    {"limit", 'n', OPTION_COUNT, &limit, "N",
     "Show the N largest changes, or with 0 all (default: 20 in a table)", NULL},
    QUERY_OPTIONS(query),
    FORMAT_OPTION_WITH_MARKDOWN(format),
    OUTPUT_OPTION(output),
    {0},
};

static struct diff_options choose_options(void)
{
    struct diff_options chosen = DIFF_OPTIONS_DEFAULT;

    chosen.metric = MAX(metric, 0);
    if (effect_percent != UNSET)
        chosen.min_effect = effect_percent / 100;
    /* Otherwise a strict gate would never close. */
    if (fail_percent != UNSET)
        chosen.min_effect = MIN(chosen.min_effect, fail_percent / 100);
    if (share_percent != UNSET)
        chosen.min_share = share_percent / 100;
    if (drift_percent != UNSET)
        chosen.max_drift = drift_percent / 100;
    return chosen;
}

static void check_row(GPtrArray *regressions, const struct diff *diff, const struct diff_row *row,
                      const char *name)
{
    if (row->verdict == VERDICT_SLOWER && row->effect * 100 > fail_percent)
        g_ptr_array_add(regressions, diff_describe_finding(diff, row, name));
}

/* New code has nothing to be slower than, but what it replaced. */
static void check_new_functions(GPtrArray *regressions, const struct diff *diff)
{
    const struct diff_row *largest = NULL;

    for (guint i = diff->rows->len; i-- > 0;) {
        const struct diff_row *row = &g_array_index(diff->rows, struct diff_row, i);

        largest = row->verdict == VERDICT_NEW ? row : largest;
    }
    if (largest && diff->replaced.verdict == VERDICT_SLOWER &&
        diff_replaced_growth(diff) * 100 > fail_percent)
        g_ptr_array_add(regressions,
                        g_strdup_printf("New functions, above all %s, take %s more than what they "
                                        "replace.",
                                        diff_row_name(diff, largest),
                                        diff_value_text(diff, diff_change(&diff->replaced)).text));
}

static GPtrArray *find_regressions(const struct diff *diff, const struct diff_tree *tree)
{
    GPtrArray *regressions = g_ptr_array_new_with_free_func(g_free);
    guint count = tree ? tree->count : diff->rows->len;

    if (fail_percent == UNSET)
        return regressions;
    for (guint i = 0; i < count; i++) {
        const struct diff_row *row =
            tree ? &tree->nodes[i].row : &g_array_index(diff->rows, struct diff_row, i);

        check_row(regressions, diff, row, diff_row_name(diff, row));
    }
    check_new_functions(regressions, diff);
    check_row(regressions, diff, &diff->whole, "The sum of all rows");
    return regressions;
}

static void warn_of_unsure_rows(const struct diff *diff)
{
    for (guint i = 0; i < diff->rows->len; i++) {
        const struct diff_row *row = &g_array_index(diff->rows, struct diff_row, i);

        if (row->is_unsure && row->effect * 100 > fail_percent) {
            cli_say(
                "warning: %s may be slower, but its time is mostly the tracer's own; 'dwell tune' "
                "makes that smaller",
                diff_row_name(diff, row));
            return;
        }
    }
}

/* A gate that could not have closed must not look like one that stayed open. */
static int close_gate(const struct diff *diff, const struct diff_tree *tree,
                      const GPtrArray *regressions, char **paths, GError **error)
{
    guint runs_needed = tree ? MAX(tree->runs_needed, diff->runs_needed) : diff->runs_needed;

    for (guint i = 0; i < MIN(regressions->len, REGRESSIONS_SAID); i++)
        cli_say("above %g%%: %s", fail_percent, (const char *)regressions->pdata[i]);
    if (regressions->len > 0)
        return STATUS_REGRESSION;
    if (diff->rows->len == 0)
        return cli_fail(error, "--fail-above has nothing to test: no function passes the filters");
    if (!diff->is_tested || (tree && !tree->is_tested))
        return cli_fail(error,
                        "--fail-above has too few runs for a test, with %u before and %u after; "
                        "record each side with --repeat %u",
                        diff->sides[SIDE_BEFORE].summary.runs, diff->sides[SIDE_AFTER].summary.runs,
                        runs_needed);
    for (enum side side = 0; side < SIDES; side++) {
        if (!trace_is_complete(diff->sides[side].trace))
            return cli_fail(error,
                            "--fail-above cannot pass, since %s is incomplete; record it again",
                            paths[side]);
    }
    warn_of_unsure_rows(diff);
    return STATUS_OK;
}

static void write_result(FILE *stream, const struct diff *diff, const struct diff_tree *tree,
                         const GPtrArray *regressions)
{
    g_autoptr(Table) table = table_create(stream, format);

    if (limit == UNSET)
        limit = format_is_for_people(format) ? ROWS_FOR_PEOPLE : 0;
    if (fail_percent != UNSET)
        table_field(table, "regressions", text_json_list(regressions));
    if (tree)
        diff_tree_write(table, format, tree, limit);
    else
        diff_write(table, format, diff, limit);
    if (regressions->len > 0 && format == FORMAT_MARKDOWN)
        table_note(table, "This fails the limit of %g%%: %s", fail_percent,
                   (const char *)regressions->pdata[0]);
    table_finish(table);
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
    g_autoptr(GPtrArray) regressions = find_regressions(diff, tree);

    write_result(destination->stream, diff, tree, regressions);
    if (!destination_commit(destination, error))
        return STATUS_FAILED;
    comparing_finish(diff, arguments, &query);
    return fail_percent == UNSET ? STATUS_OK
                                 : close_gate(diff, tree, regressions, arguments, error);
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Show what changed between two traces, and whether it is real",
    .usage = "BEFORE AFTER",
    .description =
        "Lists functions by their change in self wall time, or in --metric, largest first. Total "
        "and Calls are changes too. Cause is the largest part of the change: the number of calls, "
        "or CPU time or waiting per call.\n\n"
        "Each run of a trace is one sample. With enough of them, from 'dwell record --repeat 10', "
        "a function is slower or faster only if its change is more than noise and more than the "
        "machine's drift. Otherwise it is untested.\n\n"
        "--fail-above also tests the sum of all functions, and new functions against those that "
        "they replace. With too few runs it exits with 1.",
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

#include "output/gate_text.h"

#include "output/diff_notes.h"
#include "output/notices.h"

#include <math.h>

/* The advised number of runs is between these multiples of the present number. */
static const double MORE_RUNS_MIN = 2, MORE_RUNS_MAX = 10;

static char *describe_new_functions(const struct diff *diff)
{
    g_autofree char *label = diff_row_label(diff, diff_largest_new_row(diff));

    return g_strdup_printf("New functions, above all %s, take %s more than what they replace",
                           label, diff_value_text(diff, diff_change(&diff->replaced)).text);
}

GPtrArray *gate_regressions(const struct gate *gate)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    const struct diff *diff = gate->diff;

    for (guint i = 0; i < gate->failed->len; i++) {
        const struct diff_row *row = gate->failed->pdata[i];
        g_autofree char *subject =
            row == &diff->replaced ? describe_new_functions(diff) : diff_row_label(diff, row);

        g_ptr_array_add(texts, row == &diff->replaced ? g_strconcat(subject, ".", NULL)
                                                      : diff_describe_finding(diff, row, subject));
    }
    return texts;
}

/* Estimates how many runs would decide the row. A confidence interval narrows with the square root
 * of the runs. For a change above the limit, the interval must become no wider than the change. For
 * a change below the limit, it must become no wider than twice the distance to the limit. */
static guint advise_runs(const struct gate *gate, const struct diff_row *row)
{
    guint runs =
        MIN(gate->diff->sides[SIDE_BEFORE].runs->len, gate->diff->sides[SIDE_AFTER].runs->len);
    double width = row->effect > gate->limit ? row->effect : 2 * (gate->limit - row->effect);
    double factor = pow((row->high - row->low) / width, 2);

    return runs * (guint)ceil(fmin(fmax(factor, MORE_RUNS_MIN), MORE_RUNS_MAX));
}

static char *advise_timing(const struct function *function)
{
    g_autofree char *option = notices_time_option(function);

    return option
               ? g_strdup_printf("Its time is an estimate, so record both sides with %s.", option)
               : g_strdup("It can only be counted, so leave it out with --hide.");
}

static char *advise(const struct gate *gate, const struct diff_row *row)
{
    const struct profile_sums *sums = &row->sides[SIDE_BEFORE].sums;
    int metric = gate->diff->options.metric;

    if (row->is_counted)
        return advise_timing(row->sides[diff_named_side(row)].function);
    if (row->doubt == DOUBT_HOOKS ||
        (metric != METRIC_CALLS && !diff_is_sampled(row, metric) &&
         duration_is_doubtful(metric_time(metric, sums->self, sums->total))))
        return g_strdup(
            trace_is_only_patched(gate->diff->sides[SIDE_AFTER].trace)
                ? "Much of its time is the tracer's, so record both sides with the same low "
                  "--budget and no --time."
                : "Much of its time is the tracer's, so build both sides as 'dwell tune' says.");
    if (row->verdict == VERDICT_UNTESTED)
        return g_strdup("Too few runs call it; record more.");
    if (gate->diff->took_turns)
        return g_strdup_printf("Record about %u runs a side.", advise_runs(gate, row));
    return g_strdup_printf("Record %u runs a side in turns, with 'dwell record --append'.",
                           row->doubt == DOUBT_DRIFT ? gate->diff->sides[SIDE_AFTER].runs->len
                                                     : advise_runs(gate, row));
}

static char *describe_undecided(const struct gate *gate, const struct diff_row *row)
{
    const struct diff *diff = gate->diff;
    g_autofree char *label = diff_row_label(diff, row);
    g_autofree char *change = row == &diff->replaced ? describe_new_functions(diff)
                                                     : diff_describe_change(diff, row, label);
    g_autofree char *advice = advise(gate, row);
    const char *doubt = row->effect > gate->limit ? diff_describe_doubt(row->doubt) : NULL;

    return g_strdup_printf("%s. %s %s", change, doubt ? doubt : "It may be above the limit.",
                           advice);
}

static char *describe_lack_of_samples(const struct diff *diff)
{
    g_autofree char *label = diff_row_label(diff, &diff->whole);
    g_autofree char *change = diff_describe_change(diff, &diff->whole, label);

    return g_strdup_printf("%s. That would be above the limit for %s, which has too few samples to "
                           "tell. Record longer runs, with samples on both sides.",
                           change, diff->undersampled.name);
}

GPtrArray *gate_doubts(const struct gate *gate, char *const *paths)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    const struct diff *diff = gate->diff;

    if (diff->rows->len == 0)
        text_list_add(texts, "There is nothing to test: no function passes the filters.");
    else if (gate->has_too_few_runs)
        text_list_add(texts,
                      "There are too few runs for a test, with %u before and %u after. Record "
                      "%u runs a side in turns, with 'dwell record --append'.",
                      diff->sides[SIDE_BEFORE].summary.runs, diff->sides[SIDE_AFTER].summary.runs,
                      MAX(diff->runs_needed, gate->tree ? gate->tree->runs_needed : 0));
    for (enum side side = 0; side < SIDES; side++) {
        if (!trace_is_complete(diff->sides[side].trace))
            text_list_add(texts, "%s is incomplete. Record it again.", paths[side]);
    }
    for (guint i = 0; i < gate->undecided->len; i++)
        g_ptr_array_add(texts, describe_undecided(gate, gate->undecided->pdata[i]));
    if (gate->lacks_samples)
        g_ptr_array_add(texts, describe_lack_of_samples(diff));
    return texts;
}

static void note_list(struct table *table, const char *heading, const GPtrArray *reasons,
                      double limit_percent)
{
    if (reasons->len > 0)
        table_note(table, "%s the limit of %g%%:", heading, limit_percent);
    for (guint i = 0; i < reasons->len; i++)
        table_note(table, "%s", (const char *)reasons->pdata[i]);
}

void gate_note_reasons(struct table *table, enum table_format format, struct gate_reasons reasons,
                       double limit_percent)
{
    table_field(table, "regressions", text_json_list(reasons.regressions));
    table_field(table, "doubts", text_json_list(reasons.doubts));
    /* The reasons also go to stderr, but the reader of a pull request sees only the Markdown. */
    if (format == FORMAT_MARKDOWN) {
        note_list(table, "This fails", reasons.regressions, limit_percent);
        note_list(table, "It is not known whether this keeps to", reasons.doubts, limit_percent);
    }
}

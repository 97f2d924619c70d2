#include "output/diff_notes.h"
#include "common/launch/settings.h"
#include "output/cells.h"
#include "output/notices.h"

#include <math.h>
#include <string.h>

struct short_text diff_value_text(const struct diff *diff, double value)
{
    if (diff->options.metric == METRIC_CALLS)
        return text_count(llround(value));
    return diff->options.metric & METRIC_SHARE ? text_percent(value)
                                               : text_duration(llround(value));
}

/* The relative change in the row's time itself, as opposed to its share of the program's time. */
static double own_time_change(const struct diff *diff, const struct diff_row *row)
{
    const struct profile_sums *before = &row->sides[SIDE_BEFORE].sums;
    struct diff_causes causes = diff_find_causes(diff, row);

    return (causes.cpu_ns + causes.wait_ns) /
           (double)metric_time(diff->options.metric, before->self, before->total).wall_ns;
}

/* How long threads waited for a core per unit of CPU time, in the trace where that is larger. More
 * work brings that much more waiting with it, so such waiting is not named as a cause. */
static double preemption(const struct diff *diff)
{
    double most = 0;

    for (enum side side = 0; side < SIDES; side++) {
        const struct walk_summary *summary = &diff->sides[side].summary;

        most = fmax(most, (double)summary->runnable_ns / (double)MAX(summary->cpu_ns, 1));
    }
    return most;
}

const char *diff_cause(const struct diff *diff, const struct diff_row *row)
{
    const struct diff_side *before = &row->sides[SIDE_BEFORE], *after = &row->sides[SIDE_AFTER];
    struct diff_causes causes = diff_find_causes(diff, row);
    int form = metric_form(diff->options.metric);
    double change = diff_is_finding(row) ? row->effect : diff_change(row) / before->value;
    double more_calls = (double)after->sums.calls / (double)MAX(before->sums.calls, 1) - 1;

    if (form == METRIC_CALLS || (!diff_has_both_sides(row) && !diff_lacks_calls(row)))
        return "calls";
    if (form == METRIC_SHARE && own_time_change(diff, row) / change < 0.5)
        return "others";
    if (form != METRIC_PER_CALL && diff_has_exact_calls(row) && more_calls / change > 0.5)
        return "calls";
    if (!diff_has_cpu_time(diff))
        return "time";
    if (form == METRIC_PER_CALL) {
        /* Take out what the change in the number of calls explains. */
        struct duration time =
            metric_time(diff->options.metric, before->sums.self, before->sums.total);

        causes.cpu_ns -= more_calls * (double)duration_cpu_ns(time);
        causes.wait_ns -= more_calls * (double)time.wait_ns;
    }
    return !row->is_by_cpu && fabs(causes.wait_ns) > fabs(causes.cpu_ns) * (1 + preemption(diff))
               ? "waiting"
               : "CPU";
}

static char *describe_cause(const struct diff *diff, const struct diff_row *row)
{
    const char *cause = diff_cause(diff, row);
    const char *amount = row->effect > 0 ? "more" : "less";

    if (diff->options.metric == METRIC_CALLS)
        return g_strdup_printf(": from %s to %s",
                               diff_value_text(diff, row->sides[SIDE_BEFORE].value).text,
                               diff_value_text(diff, row->sides[SIDE_AFTER].value).text);
    if (row == &diff->whole)
        return g_strdup("");
    if (strcmp(cause, "others") == 0)
        return g_strdup_printf(": the rest of the program takes %s time",
                               row->effect > 0 ? "less" : "more");
    if (strcmp(cause, "calls") == 0)
        return g_strdup_printf(": called %s often, from %s times to %s", amount,
                               text_count((int64_t)row->sides[SIDE_BEFORE].sums.calls).text,
                               text_count((int64_t)row->sides[SIDE_AFTER].sums.calls).text);
    return g_strdup_printf(": %s %s%s", amount, strcmp(cause, "CPU") ? cause : "CPU time",
                           diff_has_exact_calls(row) ? " per call" : "");
}

char *diff_describe_change(const struct diff *diff, const struct diff_row *row, const char *name)
{
    bool is_rise = row->effect >= 0;
    struct short_text before = diff_value_text(diff, row->sides[SIDE_BEFORE].value);
    struct short_text after = diff_value_text(diff, row->sides[SIDE_AFTER].value);

    if (!isfinite(row->effect))
        return g_strdup_printf("%s went from %s to %s", name, before.text, after.text);

    struct short_text size = text_percent(fabs(row->effect));
    g_autofree char *evidence = g_strdup_printf(
        "(%s to %s, p = %.1g)", text_percent(is_rise ? row->low : -row->high).text,
        isfinite(row->high) ? text_percent(is_rise ? row->high : -row->low).text : "any amount",
        row->p_value);

    if (metric_form(diff->options.metric) == METRIC_SHARE)
        return g_strdup_printf("%s went from a share of %s to %s, which is %s %s %s", name,
                               before.text, after.text, size.text, is_rise ? "more" : "less",
                               evidence);
    if (diff->options.metric == METRIC_CALLS)
        return g_strdup_printf("%s %s %s %s calls %s", name,
                               diff_is_finding(row) ? "has" : "measures", size.text,
                               is_rise ? "more" : "fewer", evidence);
    return g_strdup_printf("%s %s %s %s%s %s", name, diff_is_finding(row) ? "is" : "measures",
                           size.text, is_rise ? "slower" : "faster",
                           row->is_by_cpu ? " by CPU time" : "", evidence);
}

char *diff_describe_finding(const struct diff *diff, const struct diff_row *row, const char *name)
{
    g_autofree char *change = diff_describe_change(diff, row, name);
    g_autofree char *cause = describe_cause(diff, row);

    return g_strconcat(change, cause, ".", NULL);
}

bool diff_looks_changed(const struct diff *diff, const struct diff_row *row)
{
    return fabs(diff_change(row)) > diff->options.min_effect * row->sides[SIDE_BEFORE].value;
}

const char *diff_verdict_word(const struct diff *diff, const struct diff_row *row)
{
    if (diff->options.metric == METRIC_CALLS && diff_is_finding(row))
        return row->verdict == VERDICT_SLOWER ? "more" : "fewer";
    if (row->verdict != VERDICT_SAME)
        return verdict_names[row->verdict];
    if (!row->matters)
        return "small";
    if (row->doubt == DOUBT_DRIFT || row->doubt == DOUBT_SPARE)
        return doubt_names[row->doubt];
    return diff_looks_changed(diff, row) || row->doubt != DOUBT_NONE ? "noise"
                                                                     : verdict_names[row->verdict];
}

const char *diff_describe_doubt(enum doubt doubt)
{
    static const char *const texts[] = {
        [DOUBT_NOISE] = "The runs vary too much to prove the change.",
        [DOUBT_DRIFT] = "The runs did not take turns, so the change may be the machine's.",
        [DOUBT_HOOKS] =
            "The change is within the error of the correction for the tracer's own cost.",
        [DOUBT_SPARE] = "It waits more, but neither its total nor the run takes longer for that."};

    return texts[doubt];
}

char *diff_row_label(const struct diff *diff, const struct diff_row *row)
{
    enum side side = diff_named_side(row);

    if (row == &diff->whole)
        return g_strdup("The sum of all rows");
    return row->has_namesake ? function_describe(diff->sides[side].trace, row->sides[side].function)
                             : g_strdup(diff_row_name(diff, row));
}

char diff_row_mark(const struct diff *diff, const struct diff_row *row, enum side side)
{
    int metric = diff->options.metric;
    const struct profile_sums *sums = &row->sides[side].sums;
    struct duration time = metric_time(metric, sums->self, sums->total);

    if (metric == METRIC_CALLS)
        return diff_has_inexact_calls(row) ? MARK_ESTIMATED : 0;
    if (duration_is_doubtful(time))
        return MARK_DOUBTFUL;
    return row->is_counted || diff_shows_samples(row, metric) ? MARK_ESTIMATED : 0;
}

bool diff_has_doubtful_time(const struct diff *diff, const struct diff_row *row)
{
    return diff_row_mark(diff, row, SIDE_BEFORE) == MARK_DOUBTFUL ||
           diff_row_mark(diff, row, SIDE_AFTER) == MARK_DOUBTFUL;
}

char *diff_describe_metric(int metric)
{
    if (metric == METRIC_CALLS)
        return g_strdup("Calls");
    return g_strconcat(metric & METRIC_TOTAL ? "Total" : "Self",
                       metric & METRIC_CPU        ? " CPU"
                       : metric & METRIC_BLOCKED  ? " blocked"
                       : metric & METRIC_RUNNABLE ? " runnable"
                                                  : " wall",
                       " time", metric & METRIC_PER_CALL ? " per call" : "",
                       !(metric & METRIC_SHARE) ? ""
                       : metric & METRIC_CPU    ? " as a share of all CPU time"
                                                : " as a share of elapsed time",
                       NULL);
}

static void note_drift(GPtrArray *notes, const struct diff *diff)
{
    if (diff->options.metric & METRIC_SHARE || diff->took_turns ||
        diff->drift_limit <= diff->options.min_effect || !isnan(diff->options.max_drift))
        return;
    text_list_add(notes,
                  "The machine was %s %s for the runs after, by the cost of the tracer's hooks. "
                  "Runs that take turns are not affected by that.",
                  text_percent(fabs(diff->drift)).text, diff->drift > 0 ? "slower" : "faster");
}

static void note_idle_threads(GPtrArray *notes, const struct diff *diff)
{
    for (guint i = 0; i < diff->rows->len; i++) {
        const struct diff_side *sides = g_array_index(diff->rows, struct diff_row, i).sides;

        if (diff_side_leaves_out(&sides[SIDE_BEFORE], diff->options.metric) ||
            diff_side_leaves_out(&sides[SIDE_AFTER], diff->options.metric)) {
            text_list_add(notes,
                          "Some threads only waited. That is left out (%c); --idle counts it.",
                          MARK_IDLE);
            return;
        }
    }
}

static void note_lack_of_samples(GPtrArray *notes, struct sample_lack lack)
{
    g_autofree char *reason =
        lack.run > 0
            ? g_strdup_printf("Run %u %s has no samples", lack.run, side_names[lack.side])
            : g_strdup_printf("The runs %s have few samples or none", side_names[lack.side]);

    text_list_add(notes,
                  "%s, so those of all runs are ignored. What only samples show is in its callers' "
                  "self time.",
                  reason);
}

static void note_samples(GPtrArray *notes, const struct diff *diff)
{
    const char *name = diff->undersampled.name;
    bool has_marks = false;

    for (guint i = 0; i < diff->rows->len; i++)
        has_marks |= diff_shows_samples(&g_array_index(diff->rows, struct diff_row, i),
                                        diff->options.metric);
    if (has_marks)
        text_list_add(notes, "Times marked %c come from samples.", MARK_ESTIMATED);
    if (name && diff->ignores_samples)
        note_lack_of_samples(notes, diff->sample_lack);
    else if (name)
        text_list_add(
            notes, "%s has too few samples to show a small change. Longer runs have more.", name);
    if (diff->is_divided && metric_form(diff->options.metric) == METRIC_PER_CALL)
        text_list_add(notes, "Functions that only samples show have no count of calls, so they are "
                             "in their callers' self time.");
}

static char *describe_lengths(const struct diff *diff)
{
    const struct walk_summary *before = &diff->sides[SIDE_BEFORE].summary;
    const struct walk_summary *after = &diff->sides[SIDE_AFTER].summary;

    /* Counts are read without samples, which alone tell what counting has cost. */
    if (diff->options.metric == METRIC_CALLS &&
        (diff->sides[SIDE_BEFORE].trace->counted_calls > 0 ||
         diff->sides[SIDE_AFTER].trace->counted_calls > 0))
        return g_strdup("");
    return g_strdup_printf(" A run takes %s%s, then %s, %s the tracer's cost.",
                           text_duration(walk_untraced_elapsed_ns(before)).text,
                           before->is_under ? " in what --under selects" : "",
                           text_duration(walk_untraced_elapsed_ns(after)).text,
                           before->is_raw ? "with" : "without");
}

GPtrArray *diff_notes(const struct diff *diff, const struct diff_tree *tree)
{
    bool is_tested = tree ? tree->is_tested : diff->is_tested;
    guint runs_needed = tree ? tree->runs_needed : diff->runs_needed;
    const struct walk_summary *before = &diff->sides[SIDE_BEFORE].summary;
    const struct walk_summary *after = &diff->sides[SIDE_AFTER].summary;
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *metric = diff_describe_metric(diff->options.metric);
    g_autofree char *runs = text_quantity(before->runs, "run", "runs");
    g_autofree char *lengths = describe_lengths(diff);

    text_list_add(notes, "%s, %s%s before and %u after%s.%s", metric,
                  before->runs > 1 || after->runs > 1 ? "medians of " : "", runs, after->runs,
                  is_tested && diff->took_turns ? ", in turns" : "", lengths);
    note_idle_threads(notes, diff);
    if (before->has_earlier_calls || after->has_earlier_calls)
        text_list_add(notes, "%s", NOTICE_EARLIER_CALLS);
    note_samples(notes, diff);
    if (diff->has_counted_rows)
        text_list_add(
            notes,
            "Some functions were only counted in some runs (%c), so their time is in "
            "their callers' self time in all runs. %s To compare them closely, record %s.",
            MARK_ESTIMATED,
            tree               ? "They have no paths."
            : before->is_under ? "Their own rows have an estimated total."
                               : "Their own rows have exact calls and an estimated total.",
            diff->ignores_samples ? "longer runs, with samples on both sides"
                                  : "both sides with --time NAME");
    if (is_tested)
        note_drift(notes, diff);
    else
        text_list_add(notes,
                      "Untested: to tell a change from noise, record %u runs a side in turns, with "
                      "'dwell record --append'.",
                      runs_needed);
    return notes;
}

/* Whether each value of the string at `offset` of struct process in `trace` occurs in `other`. */
static bool has_only_values_of(const struct trace *trace, const struct trace *other, size_t offset)
{
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < other->processes->len; i++)
        g_hash_table_add(known, G_STRUCT_MEMBER(char *, other->processes->pdata[i], offset));
    for (guint i = 0; i < trace->processes->len; i++) {
        if (!g_hash_table_contains(known,
                                   G_STRUCT_MEMBER(char *, trace->processes->pdata[i], offset)))
            return false;
    }
    return true;
}

static bool process_fields_differ(const struct trace *before, const struct trace *after,
                                  size_t offset)
{
    return !has_only_values_of(before, after, offset) || !has_only_values_of(after, before, offset);
}

static void warn_of_features(GPtrArray *warnings, const struct trace *before,
                             const struct trace *after)
{
    static const struct {
        enum dwell_feature feature;
        const char *option;
    } options[] = {{DWELL_FEATURE_THROTTLE, "throttle"}, {DWELL_FEATURE_LIBCALLS, "libcalls"},
                   {DWELL_FEATURE_USER_SYS, "user-sys"}, {DWELL_FEATURE_CALL_SITES, "call-sites"},
                   {DWELL_FEATURE_UNWIND, "unwind"},     {DWELL_FEATURE_KEEP_LAST, "keep-last"},
                   {DWELL_FEATURE_LOCKS, "locks"}};

    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if ((before->features ^ after->features) & options[i].feature)
            text_list_add(warnings, "only the trace from %s was recorded with --%s",
                          before->features & options[i].feature ? "before" : "after",
                          options[i].option);
    }
}

GPtrArray *diff_warnings(const struct diff *diff)
{
    const struct trace *before = diff->sides[SIDE_BEFORE].trace;
    const struct trace *after = diff->sides[SIDE_AFTER].trace;
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);

    if (before->clock != after->clock)
        text_list_add(warnings, "the traces differ in clock mode: --clock=%s, then --clock=%s",
                      dwell_clock_names[before->clock], dwell_clock_names[after->clock]);
    if (process_fields_differ(before, after, offsetof(struct process, filters)))
        text_list_add(warnings, "the traces were recorded with different filters, which moves time "
                                "between functions; 'dwell info' shows them");
    if (process_fields_differ(before, after, offsetof(struct process, machine)) ||
        process_fields_differ(before, after, offsetof(struct process, hostname)))
        text_list_add(warnings, "the traces come from different machines; 'dwell info' shows them");
    if (trace_is_only_patched(before) != trace_is_only_patched(after) && before->calls > 0 &&
        after->calls > 0)
        text_list_add(warnings,
                      "only the trace from %s is of a plain build that was patched, in "
                      "which inlined calls are part of their callers",
                      trace_is_only_patched(before) ? "before" : "after");
    warn_of_features(warnings, before, after);
    for (enum side side = 0; diff->options.metric & METRIC_WAIT_SPLIT && side < SIDES; side++) {
        g_autofree char *unsplit = notice_of_unsplit_waits(&diff->sides[side].summary);

        if (unsplit)
            text_list_add(warnings, "in the trace from %s, %s", side_names[side], unsplit);
    }
    return warnings;
}

#include "dwell/settings.h"
#include "output/diff_table.h"

#include <math.h>
#include <string.h>

static const double BUSY_CROWDING = 0.2;

struct short_text diff_value_text(const struct diff *diff, double value)
{
    if (diff->options.metric == METRIC_CALLS)
        return text_count(llround(value));
    return diff->options.metric & METRIC_SHARE ? text_percent(value)
                                               : text_duration(llround(value));
}

const char *diff_cause(const struct diff *diff, const struct diff_row *row)
{
    const struct diff_side *before = &row->sides[SIDE_BEFORE], *after = &row->sides[SIDE_AFTER];
    struct diff_causes causes = diff_find_causes(diff, row);
    bool is_proven = diff_is_finding(row);
    double change = is_proven ? row->effect : diff_change(row) / before->value;
    double more_calls = (double)after->sums.calls / (double)MAX(before->sums.calls, 1) - 1;

    if (diff->options.metric == METRIC_CALLS || !before->function || !after->function ||
        (metric_form(diff->options.metric) != METRIC_PER_CALL && more_calls / change > 0.5))
        return "calls";
    if (!diff_has_cpu_time(diff))
        return "time";
    if (is_proven && !(diff->options.metric & METRIC_SHARE))
        return row->is_waiting ? "waiting" : "CPU";
    return fabs(causes.wait_ns) > fabs(causes.cpu_ns) ? "waiting" : "CPU";
}

static char *describe_cause(const struct diff *diff, const struct diff_row *row)
{
    const char *cause = diff_cause(diff, row);
    const char *amount = row->verdict == VERDICT_SLOWER ? "more" : "less";

    if (strcmp(cause, "calls") == 0)
        return g_strdup_printf("called %s often, from %s times to %s", amount,
                               text_count((int64_t)row->sides[SIDE_BEFORE].sums.calls).text,
                               text_count((int64_t)row->sides[SIDE_AFTER].sums.calls).text);
    return g_strdup_printf("%s %s per call", amount, strcmp(cause, "CPU") ? cause : "CPU time");
}

char *diff_describe_finding(const struct diff *diff, const struct diff_row *row, const char *name)
{
    bool is_slower = row->verdict == VERDICT_SLOWER;
    g_autofree char *cause = row == &diff->whole ? NULL : describe_cause(diff, row);

    if (!isfinite(row->effect))
        return g_strdup_printf("%s went from nothing to %s.", name,
                               diff_value_text(diff, row->sides[SIDE_AFTER].value).text);
    return g_strdup_printf("%s is %s %s (%s to %s, p = %.1g)%s%s.", name,
                           text_percent(fabs(row->effect)).text, verdict_names[row->verdict],
                           text_percent(is_slower ? row->low : -row->high).text,
                           text_percent(is_slower ? row->high : -row->low).text, row->p_value,
                           cause ? ": " : "", cause ? cause : "");
}

static char *describe_metric(int metric)
{
    if (metric == METRIC_CALLS)
        return g_strdup("Calls");
    return g_strconcat(metric & METRIC_TOTAL ? "Total" : "Self",
                       metric & METRIC_CPU ? " CPU" : " wall", " time",
                       metric & METRIC_PER_CALL ? " per call" : "",
                       metric & METRIC_SHARE ? " as a share of elapsed time" : "", NULL);
}

static void note_drift(GPtrArray *notes, const struct diff *diff)
{
    if (diff->drift_was_removed && fabs(diff->drift) >= diff->options.min_effect / 2)
        text_list_add(
            notes,
            "Most functions are %s %s per call. This machine's speed may have moved by up "
            "to %s, so verdicts leave that out. If it is steady, give --max-drift 0.",
            text_percent(fabs(diff->drift)).text, diff->drift > 0 ? "slower" : "faster",
            text_percent(diff->drift_limit).text);
    if (diff->crowding >= BUSY_CROWDING && !(diff->options.metric & (METRIC_CPU | METRIC_SHARE)))
        text_list_add(
            notes,
            "The machine seems to have been busy, so only a large change in waiting counts.");
}

static GPtrArray *make_notes(const struct diff *diff, bool is_tested, guint runs_needed)
{
    const struct walk_summary *before = &diff->sides[SIDE_BEFORE].summary;
    const struct walk_summary *after = &diff->sides[SIDE_AFTER].summary;
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *metric = describe_metric(diff->options.metric);
    g_autofree char *runs = text_quantity(before->runs, "run", "runs");

    text_list_add(notes, "%s, %s%s before and %u after. Elapsed: %s, then %s.", metric,
                  before->runs > 1 || after->runs > 1 ? "medians of " : "", runs, after->runs,
                  text_duration(before->share_base_ns).text,
                  text_duration(after->share_base_ns).text);
    if (is_tested)
        note_drift(notes, diff);
    else
        text_list_add(notes,
                      "Untested: to tell a change from noise, record %u runs a side with "
                      "'dwell record --repeat %u'.",
                      runs_needed, runs_needed);
    return notes;
}

GPtrArray *diff_notes(const struct diff *diff)
{
    return make_notes(diff, diff->is_tested, diff->runs_needed);
}

GPtrArray *diff_tree_notes(const struct diff_tree *tree)
{
    return make_notes(tree->diff, tree->is_tested, tree->runs_needed);
}

static bool has_same_fact(const struct trace *trace, const struct trace *other, size_t offset)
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

/* Whether a string of struct process takes other values in one trace than in the other. */
static bool facts_differ(const struct trace *before, const struct trace *after, size_t offset)
{
    return !has_same_fact(before, after, offset) || !has_same_fact(after, before, offset);
}

static void warn_of_features(GPtrArray *warnings, const struct trace *before,
                             const struct trace *after)
{
    static const struct {
        enum dwell_feature feature;
        const char *option;
    } options[] = {{DWELL_FEATURE_THROTTLE, "throttle"}, {DWELL_FEATURE_LIBCALLS, "libcalls"},
                   {DWELL_FEATURE_USER_SYS, "user-sys"}, {DWELL_FEATURE_CALL_SITES, "call-sites"},
                   {DWELL_FEATURE_UNWIND, "unwind"},     {DWELL_FEATURE_KEEP_LAST, "keep-last"}};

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
    if (facts_differ(before, after, offsetof(struct process, filters)))
        text_list_add(warnings, "the traces were recorded with different filters, which moves time "
                                "between functions; 'dwell info' shows them");
    if (facts_differ(before, after, offsetof(struct process, machine)) ||
        facts_differ(before, after, offsetof(struct process, host)))
        text_list_add(warnings, "the traces come from different machines; 'dwell info' shows them");
    warn_of_features(warnings, before, after);
    return warnings;
}

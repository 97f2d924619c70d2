#include "cli/comparing.h"

#include "cli/messages.h"
#include "cli/reading.h"
#include "output/diff_table.h"
#include "output/notices.h"

struct trace *comparing_open(char *path, struct query *query, int choice, GError **error)
{
    g_autoptr(Trace) trace = reading_open((char *[]){path, NULL}, query, error);
    int metric = metric_of_choice(choice);

    if (!trace || metric == METRIC_NOT_GIVEN || metric == METRIC_CALLS)
        return g_steal_pointer(&trace);

    bool needs_cpu = metric & (METRIC_CPU | METRIC_WAIT_SPLIT);

    if (needs_cpu ? !trace_has_cpu_time(trace) : !trace_has_wall_time(trace))
        cli_fail(error,
                 "--metric %s needs %s time, which %s does not hold; record it without --clock",
                 metric_name(metric), needs_cpu ? "CPU" : "wall", path);
    else if (metric & METRIC_WAIT_SPLIT && !trace_splits_waits(trace))
        cli_fail(error, "--metric %s needs a trace that was recorded %s, and %s was not",
                 metric_name(metric), NOTICE_SPLIT_NEEDS, path);
    else
        return g_steal_pointer(&trace);
    return NULL;
}

bool comparing_check(const struct diff *diff, char *const *paths, const struct query *query,
                     GError **error)
{
    for (enum side side = 0; side < SIDES; side++) {
        if (diff->sides[side].runs->len == 0) {
            reading_finish(diff->sides[side].trace, query);
            cli_fail(error, "%s holds no calls to compare", paths[side]);
            return false;
        }
    }
    for (guint i = 0; diff->options.metric == METRIC_CALLS && i < diff->rows->len; i++) {
        const struct diff_row *row = &g_array_index(diff->rows, struct diff_row, i);

        if (diff_has_inexact_calls(row)) {
            cli_fail(
                error,
                "--metric calls needs exact counts, but with --under that of %s is an estimate; "
                "record with --time for it and for the function of --under, or with --time '*'",
                diff_row_name(diff, row));
            return false;
        }
    }
    return true;
}

void comparing_finish(const struct diff *diff, char *const *paths, const struct query *query)
{
    g_autoptr(GPtrArray) warnings = diff_warnings(diff);

    for (enum side side = 0; side < SIDES; side++) {
        const struct trace *trace = diff->sides[side].trace;

        if (trace->problems->len + trace->warnings->len > 0)
            cli_say("in %s:", paths[side]);
        reading_finish(diff->sides[side].trace, query);
    }
    for (guint i = 0; i < warnings->len; i++)
        cli_say("warning: %s", (const char *)warnings->pdata[i]);
}

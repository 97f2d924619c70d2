#include "analysis/diff/row.h"

const char *const side_names[] = {"before", "after", NULL};
const char *const metric_names[] = {"self",
                                    "total",
                                    "self-cpu",
                                    "total-cpu",
                                    "self-per-call",
                                    "total-per-call",
                                    "self-cpu-per-call",
                                    "total-cpu-per-call",
                                    "self-share",
                                    "total-share",
                                    "self-cpu-share",
                                    "total-cpu-share",
                                    "calls",
                                    "self-blocked",
                                    "total-blocked",
                                    "self-runnable",
                                    "total-runnable",
                                    NULL};
const char *const verdict_names[] = {"untested", "same",    "slower", "faster",
                                     "new",      "removed", NULL};
const char *const doubt_names[] = {NULL, "noise", "drift", "hooks", "spare"};

/* Up to METRIC_CALLS, a metric is its own index. */
int metric_of_choice(int index)
{
    static const int later[] = {METRIC_BLOCKED, METRIC_BLOCKED | METRIC_TOTAL, METRIC_RUNNABLE,
                                METRIC_RUNNABLE | METRIC_TOTAL};

    return index > METRIC_CALLS ? later[index - METRIC_CALLS - 1] : index;
}

const char *metric_name(int metric)
{
    int index = 0;

    while (metric_names[index] && metric_of_choice(index) != metric)
        index++;
    return metric_names[index];
}

#include "output/report/report.h"

#include <string.h>

int64_t report_percentile_ns(const struct report *report, const struct profile_row *row,
                             const struct percentile *percentile)
{
    const struct function_durations *durations = durations_of(report->durations, row->function->id);

    if (!durations || durations->calls == 0)
        return -1;
    return durations_percentile_ns(durations, percentile->fraction);
}

/* The waiting of idle threads does not count, so that they rank last. */
static int64_t sort_key(const struct report *report, const struct profile_row *row)
{
    if (report->ranks)
        return ranks_spread(report->ranks, row->function).max;

    struct measurement cell = measure_row(report->sort, report->profile, row);

    return cell.value - cell.idle_ns;
}

static int compare_rows(const void *first, const void *second, void *data)
{
    const struct profile_row *a = first, *b = second;
    const struct report *report = data;
    int64_t difference = sort_key(report, b) - sort_key(report, a);

    if (difference != 0)
        return difference < 0 ? -1 : 1;
    /* Ties go by name. Threads and processes of one name stay in order of start, since the sort
     * is stable. */
    return a->function ? function_compare(report->profile->trace, a->function, b->function)
                       : strcmp(a->label, b->label);
}

void report_sort(struct report *report, guint limit)
{
    GArray *rows = report->profile->rows;

    g_array_sort_with_data(rows, compare_rows, report);
    report->shown = limit == 0 ? rows->len : MIN(rows->len, limit);
}

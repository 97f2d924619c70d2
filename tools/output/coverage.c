#include "output/coverage.h"

#include "output/text.h"

void coverage_write(FILE *stream, const struct trace *trace, const struct query *query)
{
    struct span range = query_range(query, trace);
    int64_t left_out_ns = range.end_ns - range.start_ns;
    bool has_range = query->range.start_ns || query->range.end_ns, has_gaps = false;

    for (guint i = 0; i < trace->runs->len; i++) {
        const struct run *run = trace->runs->pdata[i];

        has_gaps |= run->gaps->len > 0;
        left_out_ns -= run_elapsed_ns(run, range);
    }
    has_gaps &= left_out_ns > 0;
    if (has_range)
        fprintf(stream, "This is from %s to %s of the trace.\n", text_duration(range.start_ns).text,
                text_duration(range.end_ns).text);
    if (has_gaps)
        fprintf(stream, "%s of the run is left out: %s.\n", text_duration(left_out_ns).text,
                trace->features & DWELL_FEATURE_KEEP_LAST
                    ? "it was dropped by --keep-last, or paused"
                    : "recording was paused");
}

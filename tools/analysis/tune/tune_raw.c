#include "analysis/tune/tune_raw.h"

#include "analysis/tune/tune_waiting.h"

/* The correction for the hooks may fall short by this share of what it removed. */
static const double LEFT_IN_SHARE = 0.1;

static struct profile *create_raw_profile(const struct tuning *tuning, char **hidden)
{
    struct query query = tuning->query;

    query.raw = true;
    query.hidden = hidden;
    return profile_create(tuning->trace, NULL, &query, ROWS_BY_FUNCTION);
}

static void read_raw_times(struct tuning *tuning)
{
    if (tuning->raw_cpu_ns)
        return;

    g_autoptr(Profile) raw = create_raw_profile(tuning, tuning->query.hidden);

    tuning->raw_cpu_ns = g_new0(int64_t, trace_function_count(tuning->trace));
    tuning->explained_ns = g_new0(int64_t, trace_function_count(tuning->trace));
    for (guint i = 0; i < raw->rows->len; i++) {
        const struct profile_row *row = &g_array_index(raw->rows, struct profile_row, i);

        tuning->raw_cpu_ns[row->function->id] = duration_cpu_ns(row->sums.total);
    }
    tuning_find_waits(raw, tuning->explained_ns);
}

static bool has_any(struct trace *trace, char **patterns)
{
    for (uint32_t id = 1; id < trace_function_count(trace); id++) {
        if (function_matches_any(trace, trace_function(trace, id), patterns))
            return true;
    }
    return false;
}

/* The program's own wrapper of a library's lock is what tells one lock from another. */
static void read_wrappers(struct tuning *tuning)
{
    static char *library[] = {"std::*", "__gnu_cxx::*", "__gthread_*", "pthread_*", NULL};

    if (!tuning->has_read_wrappers && has_any(tuning->trace, library)) {
        g_autoptr(Profile) wrappers = create_raw_profile(tuning, library);

        tuning_find_waits(wrappers, tuning->explained_ns);
    }
    tuning->has_read_wrappers = true;
}

bool tuning_row_blocks(struct tuning *tuning, const struct tune_row *row)
{
    /* Raw waiting includes waiting for the tracer, so the corrected waiting must be large too. */
    if ((double)row->total.wait_ns <= fmax(STRAY_NS, MATTERING_SHARE * (double)tuning->whole_ns))
        return false;
    read_raw_times(tuning);
    read_wrappers(tuning);

    int64_t explained_ns = tuning->explained_ns[row->function->id];

    return explained_ns > 0 && row->total.wait_ns > explained_ns;
}

static bool stays_slow(const struct tune_row *row, int64_t removed_ns)
{
    int64_t left_in_ns = (int64_t)(LEFT_IN_SHARE * (double)removed_ns);

    return (double)(duration_cpu_ns(row->total) - left_in_ns) >= SLOW_CALL_NS * (double)row->calls;
}

bool tuning_row_is_borderline(struct tuning *tuning, const struct tune_row *row)
{
    const struct walk_summary *summary = &tuning->summary;
    /* A hook's error exceeds half its cost. The tracer's other work may all lie in this row. */
    int64_t most_removed_ns =
        2 * row->total.cpu_error_ps / 1000 + summary->overhead_ns - summary->hooks_ns;

    if (row->is_kept || stays_slow(row, most_removed_ns))
        return false;
    read_raw_times(tuning);
    return !stays_slow(row, tuning->raw_cpu_ns[row->function->id] - duration_cpu_ns(row->total)) &&
           !tuning_row_blocks(tuning, row);
}

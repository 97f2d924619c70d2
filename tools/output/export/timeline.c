#include "output/export/timeline.h"

const char *timeline_category(const struct function *function)
{
    switch (function->kind) {
    case FUNCTION_REGION:
        return "region";
    case FUNCTION_LIBCALL:
        return "libcall";
    case FUNCTION_UNWOUND:
        return "untimed";
    default:
        return "function";
    }
}

static void note_omissions(struct export_job *job, struct slice_limits limits,
                           struct slice_counts counts)
{
    uint64_t all = counts.shown + counts.too_short + counts.too_deep + counts.untimed;

    job->is_empty |= all == 0 && counts.marks == 0;
    if (counts.too_short > 0)
        text_list_add(job->notes, "left out %s of %s calls, those shorter than %s%s",
                      text_count(counts.too_short).text, text_count(all).text,
                      text_duration(limits.min_duration_ns).text,
                      job->min_duration_ns >= 0
                          ? ""
                          : ", so that viewers can load the file; narrow it with --from and --to, "
                            "or keep all with --min-duration 0");
    if (counts.too_deep > 0)
        text_list_add(
            job->notes,
            "left out %s of %s calls, those more than %u deep, which Perfetto cannot nest",
            text_count(counts.too_deep).text, text_count(all).text, limits.depth);
    if (counts.untimed > 0)
        text_list_add(job->notes, "left out %s of %s calls, those that --throttle did not time",
                      text_count(counts.untimed).text, text_count(all).text);
    if (counts.marks_shown < counts.marks)
        text_list_add(job->notes, "kept one in %s of %s marks; --min-duration 0 keeps all",
                      text_count(limits.mark_stride).text, text_count(counts.marks).text);
}

void timeline_write(struct export_job *job, uint32_t depth, const struct slice_consumer *consumer,
                    void *state)
{
    struct slice_limits limits = {MAX(job->min_duration_ns, 0), depth, 1};

    export_add_notices(job, walk_summarise(job->trace, job->query));
    if (job->min_duration_ns < 0 && job->limit > 0)
        limits = slices_choose_limits(job->trace, job->query, job->limit, depth);
    note_omissions(job, limits, slices_walk(job->trace, job->query, limits, consumer, state));
}

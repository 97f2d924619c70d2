#include "analysis/source/annotate.h"

#include "analysis/source/sampled_parts.h"
#include "analysis/source/site_parts.h"

/* Lines have only the code of inlined copies, but a total also has the calls that those made. */
static void take_totals_of_copies(struct annotations *annotations, struct trace *trace,
                                  const struct query *query)
{
    struct query with_copies = *query;

    with_copies.shows_inlined = true;

    g_autoptr(Profile) profile = profile_create(trace, NULL, &with_copies, ROWS_BY_FUNCTION);

    for (guint i = 0; i < profile->rows->len; i++) {
        const struct profile_row *row = &g_array_index(profile->rows, struct profile_row, i);
        struct annotation *annotation = annotations_look_up(annotations, row->function->id);

        if (annotation && !annotation->has_sites)
            annotation->total = row->sums.total;
    }
}

GPtrArray *annotate_functions(struct trace *trace, const struct query *query, const char *pattern,
                              struct walk_summary *summary)
{
    struct annotations annotations = annotations_begin(trace, pattern);
    struct query whole_functions = *query;

    whole_functions.shows_inlined = false;
    if (trace->features & DWELL_FEATURE_CALL_SITES)
        site_parts_add(&annotations, &whole_functions);
    if (trace->has_samples && trace_has_wall_time(trace)) {
        g_autoptr(Profile) profile =
            profile_create(trace, NULL, &whole_functions, ROWS_BY_FUNCTION);

        if (sampled_parts_add(&annotations, profile, query))
            take_totals_of_copies(&annotations, trace, query);
        *summary = profile->summary;
    } else {
        *summary = walk_summarise(trace, query);
    }
    for (guint i = 0; i < annotations.list->len; i++) {
        struct annotation *annotation = annotations.list->pdata[i];

        annotation->has_inexact_calls = walk_count_is_inexact(summary, annotation->function->id);
    }
    return annotations_end(&annotations);
}

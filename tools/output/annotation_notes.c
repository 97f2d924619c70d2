#include "output/annotation_notes.h"

#include "output/cells.h"
#include "output/notices.h"

/* "12.3 ms (CPU 11.0 ms)", or "12.3 ms~ +/- 40.1 ms (CPU 11.0 ms)" */
static char *describe_time(const struct trace *trace, struct duration time)
{
    GString *text = g_string_new(text_duration(time.wall_ns).text);

    if (duration_is_doubtful(time))
        g_string_append_printf(text, "%c +/- %s", MARK_DOUBTFUL,
                               text_duration(duration_error_ns(time)).text);
    if (trace_has_cpu_time(trace))
        g_string_append_printf(text, " (CPU %s)", text_duration(duration_cpu_ns(time)).text);
    return g_string_free(text, false);
}

static void note_sampled_range(struct table *table, const struct annotation *annotation,
                               struct line_range range, struct range_sums sums)
{
    table_note(table, "Lines %d-%d: %s +/- %s, or %s of its own CPU time.", range.first, range.last,
               text_duration(duration_cpu_ns(sums.own)).text,
               text_duration(duration_error_ns(duration_cpu(sums.own))).text,
               text_percent(annotation_share(annotation, sums.own)).text);
    if (duration_cpu_ns(sums.uncertain) > 0)
        table_note(table, "Up to %s more may be theirs: no sample gives its line.",
                   text_duration(duration_cpu_ns(sums.uncertain)).text);
}

void annotation_note_range(struct table *table, struct trace *trace,
                           const struct annotation *annotation, struct line_range range)
{
    struct range_sums sums = annotation_sum(annotation, range);
    struct duration most = range_sums_total(sums), least = sums.is_whole ? most : sums.in_calls;

    if (!trace_has_wall_time(trace)) {
        table_note(table, "Lines %d-%d: %s.", range.first, range.last, text_calls(sums.calls).text);
        return;
    }
    if (!annotation->has_sites && trace->has_samples) {
        note_sampled_range(table, annotation, range, sums);
        return;
    }
    if (!sums.is_whole)
        duration_add(&least, sums.sampled);
    duration_add(&most, sums.uncertain);

    g_autofree char *from = describe_time(trace, least);
    g_autofree char *to = describe_time(trace, most);

    if (sums.is_whole)
        table_note(table, "Lines %d-%d: %s, the whole function.", range.first, range.last, to);
    else
        table_note(table, "Lines %d-%d: from %s to %s, or %s to %s of the function.", range.first,
                   range.last, from, to, text_percent(annotation_share(annotation, least)).text,
                   text_percent(annotation_share(annotation, most)).text);
    table_note(table, "That is %s in %s, and %s of own time between them.",
               text_duration(sums.in_calls.wall_ns).text, text_calls(sums.calls).text,
               text_duration(sums.own.wall_ns).text);
    if (sums.uncertain.wall_ns > 0)
        table_note(table,
                   "Up to %s more may be theirs: no traced call shows on which lines it passed.",
                   text_duration(sums.uncertain.wall_ns).text);
}

static void note_own_time(struct table *table, const struct annotation *annotation)
{
    if (annotation->is_sampled)
        table_note(table, "Shares are of its own CPU time, %s, inlined code included.%s",
                   text_duration(duration_cpu_ns(annotation->sum)).text,
                   duration_cpu_ns(annotation->sum) < duration_cpu_ns(annotation->total) / 2
                       ? " Its callees took more; --hide NAME puts one on the lines that call it."
                       : "");
    else
        table_note(table, "No sample fell in its own code. Record for longer, or with --repeat.");
}

void annotation_note_function(struct table *table, struct trace *trace,
                              const struct annotation *annotation)
{
    g_autofree char *title = function_describe(trace, annotation->function);
    g_autofree char *time = describe_time(trace, annotation->total);
    struct short_text calls = notices_text_calls(annotation->calls, annotation->has_inexact_calls);

    if (annotation_is_only_sampled(annotation))
        table_note(table, "%s: only seen in samples, %s", title, time);
    else if (trace_has_wall_time(trace))
        table_note(table, "%s: %s, %s", title, calls.text, time);
    else
        table_note(table, "%s: %s", title, calls.text);
    if (!annotation->has_sites && trace->has_samples)
        note_own_time(table, annotation);
    if (annotation->in_copies.wall_ns > annotation->sum.wall_ns / 100)
        table_note(table,
                   "Its copies that are inlined in others took %s more; --inlined adds them.",
                   text_duration(annotation->in_copies.wall_ns).text);
    if (annotation->counted_calls > 0 && !annotation->is_sampled)
        table_note(table, "%s of them were only counted, and are in no time or count here.",
                   text_count((int64_t)annotation->counted_calls).text);
    if (annotation->counted_calls_made > 0 && !annotation->is_sampled)
        table_note(table,
                   "About %s calls that it made were only counted. No line counts them, and their "
                   "time is in its own time.",
                   text_count((int64_t)annotation->counted_calls_made).text);
    if (annotation->forked.wall_ns > 0)
        table_note(table, "The lines also have %s that its forked children took.",
                   text_duration(annotation->forked.wall_ns).text);
}

char *annotation_doubt_source(const struct source_file *source)
{
    if (source->state == SOURCE_MISSING)
        return g_strdup_printf("cannot read %s; if it has moved, use --source-map OLD=NEW",
                               source->path);
    if (source->state == SOURCE_CHANGED)
        return g_strdup_printf("%s has changed since it was compiled, so lines may not match",
                               source->path);
    if (source->state == SOURCE_NEWER)
        return g_strdup_printf("%s is newer than the trace; if it has changed, lines may not match",
                               source->path);
    return NULL;
}

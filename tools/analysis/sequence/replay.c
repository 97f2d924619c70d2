/* Merges the lines of the threads. To save memory, a thread's walk exists only from the thread's
 * first turn to its last line. */
#include "analysis/sequence/replay.h"

#include "common/base/compare.h"

struct source {
    const struct thread *thread;
    struct thread_replay *replay;
    const struct replay_line *line; /* Its next line. NULL until its first turn. */
    int64_t time_ns;                /* None of its remaining lines is earlier. */
};

static int compare_sources(const void *a, const void *b, G_GNUC_UNUSED void *context)
{
    const struct source *left = a, *right = b;

    return left->time_ns != right->time_ns ? COMPARE(left->time_ns, right->time_ns)
                                           : COMPARE(left->thread->index, right->thread->index);
}

static void free_source(void *data)
{
    struct source *source = data;

    g_clear_pointer(&source->replay, thread_replay_destroy);
    g_free(source);
}

/* Passes on the lines that come before those of `next`. Returns false if the sink asks to stop. */
static bool pass_lines(struct source *source, const struct source *next, replay_sink *sink,
                       void *context)
{
    for (; source->line; source->line = thread_replay_next(source->replay)) {
        source->time_ns = source->line->time_ns;
        if (next && compare_sources(source, next, NULL) > 0)
            break;
        if (!sink(context, source->thread, source->line))
            return false;
        if (!thread_replay_is_ready(source->replay) && !sink(context, source->thread, NULL))
            return false;
    }
    return true;
}

void replay_trace(struct trace *trace, const struct query *query,
                  const struct replay_options *options, replay_sink *sink, void *context)
{
    g_autoptr(GSequence) sources = g_sequence_new(free_source);

    for (guint i = 0; i < trace->threads->len; i++) {
        const struct thread *thread = trace->threads->pdata[i];
        struct source source = {.thread = thread, .time_ns = thread->span.start_ns};

        if (query_selects_thread(query, thread))
            g_sequence_insert_sorted(sources, g_memdup2(&source, sizeof source), compare_sources,
                                     NULL);
    }
    while (!g_sequence_is_empty(sources)) {
        GSequenceIter *first = g_sequence_get_begin_iter(sources);
        GSequenceIter *second = g_sequence_iter_next(first);
        bool has_next = options->merges && !g_sequence_iter_is_end(second);
        struct source *source = g_sequence_get(first);

        if (!source->replay) {
            source->replay = thread_replay_create(trace, query, options, source->thread);
            source->line = thread_replay_next(source->replay);
        }
        if (!pass_lines(source, has_next ? g_sequence_get(second) : NULL, sink, context))
            return;
        if (source->line)
            g_sequence_sort_changed(first, compare_sources, NULL);
        else
            g_sequence_remove(first);
    }
}

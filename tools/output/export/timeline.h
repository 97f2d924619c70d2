/* What the two timeline formats share: which slices to write, and under which ids. */
#pragma once

#include "analysis/sequence/slices.h"
#include "output/export/export.h"

/* Perfetto 47 keeps 255 levels, and pairs the rest of a deeper stack with the wrong ends. */
enum { TIMELINE_DEPTH_MAX = 250 };

/* Viewers take equal ids for one process or thread, but a trace can hold a pid many times: after
 * exec, in containers, on several hosts and in several runs. The first holder keeps its id. Later
 * ones get an id that Linux never gives, and the true one in their name. */
struct track {
    uint32_t id;
    char *name; /* Printable. */
};

typedef struct tracks {
    GArray *processes, *threads; /* struct track, by index */
} Tracks;

struct tracks *tracks_create(const struct trace *trace);
void tracks_destroy(struct tracks *tracks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracks, tracks_destroy)

static inline const struct track *tracks_process(const struct tracks *tracks,
                                                 const struct thread *thread)
{
    return &g_array_index(tracks->processes, struct track, thread->process->index);
}

static inline const struct track *tracks_thread(const struct tracks *tracks,
                                                const struct thread *thread)
{
    return &g_array_index(tracks->threads, struct track, thread->index);
}

/* "region", "libcall", "untimed" or "function". */
const char *timeline_category(const struct function *function);

/* Passes the job's slices, to a depth of `depth`, to `consumer`, and notes what was left out. */
void timeline_write(struct export_job *job, uint32_t depth, const struct slice_consumer *consumer,
                    void *state);

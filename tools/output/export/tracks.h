/* The ids and names of processes and threads on an exported timeline. */
#pragma once

#include "trace/trace.h"

/* Viewers take equal ids for one process or thread, but a trace can hold a pid many times: after
 * exec, in containers, on several hosts and in several runs. The first holder keeps its id. Later
 * ones get an id that Linux never gives, and the true one in their name. */
struct track {
    uint32_t id;
    char *name;  /* Printable. */
    bool is_met; /* Private. */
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

/* Whether `thread` is the first of its process to be asked about. */
bool tracks_meet_process(struct tracks *tracks, const struct thread *thread);

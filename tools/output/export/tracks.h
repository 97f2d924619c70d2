/* The ids and names of processes and threads on an exported timeline. */
#pragma once

#include "trace/trace.h"

/* Viewers merge processes or threads that have the same id, but a trace can hold a pid many times:
 * after exec, in containers, on several machines and in several runs. The first process or thread
 * with an id retains it. Later ones get an id that Linux never gives, and their real id goes in
 * their name. */
struct track {
    uint32_t id;
    char *name;        /* Printable. */
    bool is_described; /* For the exporter, which describes each only once. */
};

typedef struct tracks {
    const struct trace *trace;
    struct track *processes, *threads; /* By their index in the trace. */
} Tracks;

struct tracks *tracks_create(const struct trace *trace);
void tracks_destroy(struct tracks *tracks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracks, tracks_destroy)

/* What the files that open a trace share. */
#pragma once

#include "common/format/ring.h"
#include "trace/trace.h"

/* The files whose names begin with one process's. */
struct process_files {
    const char *process, *rings, *recent;
    GPtrArray *blocks;
};

struct loader {
    struct trace *trace;
    GHashTable *modules; /* By key and path. */
    GHashTable *images;  /* From a key to the paths of its image files. */
    /* Of the process being loaded: */
    struct process *process;
    GHashTable *threads; /* By serial. */
};

/* process_file.c. Times stay on the process's own clock. Fails only for a newer format. */
bool load_process(struct loader *loader, const struct process_files *files, GError **error);
void process_destroy(void *process);
void thread_destroy(void *thread);
/* Files a block, whose place is in `entry`, under its thread. */
bool index_block(struct loader *loader, const struct dwell_block *block, struct block_entry entry);

/* ring_tail.c. `chunks` are those of a struct ring_copy. */
void index_ring_tails(struct loader *loader, GPtrArray *chunks);

/* timeline.c: sorts the processes into runs, and puts all times on one timeline. */
void build_timeline(struct trace *trace);
void run_destroy(void *run);

/* module.c */
struct module *module_find(struct loader *loader, const struct dwell_module *record,
                           const char *path);
void module_destroy(void *module);
/* Gives the modules their final names, once the processes are sorted into runs. */
void name_modules(struct trace *trace);

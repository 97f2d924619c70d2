/* An opened trace: its runs, processes and threads, and an index of their blocks.
 *
 * Opening reads no events. Damage is not an error: what is intact is indexed, and the rest is
 * listed in `problems`. A trace of a running process is a snapshot; open it again to see more.
 *
 * Times are nanoseconds on one timeline that starts at 0. Hosts are aligned by real time, and each
 * run begins where the one before it ended. */
#pragma once

#include "common/format/format.h"

#include <glib.h>
#include <stdbool.h>

#define DWELL_ERROR (dwell_error_quark())
GQuark dwell_error_quark(void);
enum { DWELL_ERROR_FAILED, DWELL_ERROR_USAGE };

struct span {
    int64_t start_ns, end_ns;
};

struct run {
    guint index;
    uint64_t number; /* The value of DWELL_RUN. */
    struct span span;
    int64_t realtime_ns; /* When it started, since 1970. */
    GArray *gaps;        /* struct span, in order: paused, or dropped by --keep-last. */
    GPtrArray *processes;
};

/* One build of one program or library. Processes share it. */
struct module {
    guint index;
    char *key;
    char *path;
    char *file_name; /* Without its directory. */
    char *name;      /* The same, with as much of the path as tells it from another of that name. */
    bool is_main;
    bool is_instrumented;
    GPtrArray *image_paths; /* Private, like the rest: see module_image(). */
    struct image *image;
    bool image_was_sought;
    GHashTable *addresses; /* By symbol. */
    GMutex lock;
};

struct mapping {
    uint64_t start, end, bias;
    uint32_t epoch;
    struct module *module;
};

enum process_ending {
    PROCESS_EXITED,
    PROCESS_EXECED,
    PROCESS_KILLED,
    PROCESS_UNKNOWN, /* The trace is a copy, and may be older than the end. */
    PROCESS_RUNNING,
};

/* One program image: a process that calls exec is two of these, with one pid. */
struct process {
    guint index;
    struct run *run;
    struct process *parent; /* What forked it, or what it was before exec. May be NULL. */
    char *file;             /* Its process file. */
    const char *program;    /* The path of the executable. */
    const char *name;       /* The same without its directory. */
    const char *hostname, *machine, *filters;
    struct dwell_process facts; /* pid, rank, clock, features */
    struct span span;
    int64_t clock_shift_ns; /* Added to its CLOCK_MONOTONIC, gives the trace's timeline. */
    int64_t kept_from_ns;   /* Walks leave out what --keep-last spared of the time before. */
    enum process_ending ending;
    bool end_was_seen; /* By its parent. */
    bool is_paused;    /* When it was last heard of. */
    uint64_t lost_events;
    enum dwell_loss loss;
    GArray *mappings;   /* struct mapping, oldest first */
    GArray *pauses;     /* struct span */
    GPtrArray *regions; /* Names by number, with holes. */
    GPtrArray *threads;
    GPtrArray *blocks_files; /* Private: struct records, held open while the process runs. */
};

/* Where to find a block. Private to this folder, but for the span. */
struct block_entry {
    struct span span;
    const char *file;                /* NULL for a block made from a ring. */
    const struct records *open_file; /* The same, if it is held open. */
    GBytes *made;
    uint64_t offset, body_checksum;
    uint32_t head_bytes, body_bytes, calls, events;
    uint32_t number, steps, next_chunk, start_depth, min_depth, inherited_depth;
    bool is_checkpoint;
};

struct thread {
    guint index; /* In the trace. Unlike tid, it is unique. */
    struct process *process;
    uint32_t serial, tid;
    char name[DWELL_THREAD_NAME_BYTES + 1]; /* The last that it had. */
    struct span span;
    uint64_t calls, events, missing_blocks;
    GArray *blocks; /* struct block_entry, in order */
};

typedef struct trace {
    GPtrArray *runs, *processes, *threads; /* Each in order of start. */
    GPtrArray *modules;
    struct span span;
    uint64_t calls, events, lost_events;
    uint64_t event_bytes;   /* On disk, without names. */
    enum dwell_clock clock; /* The least detailed of its processes. */
    uint32_t features;      /* enum dwell_feature, of any process */
    GHashTable *matched;    /* The recording filters that matched something. */

    /* Sentences for the user. A walk can add to both, so read them after it. */
    GPtrArray *problems; /* Why the trace is not complete. */
    GPtrArray *warnings; /* What else makes its numbers doubtful. */

    GArray *event_curve;
    struct registry *registry;
    GPtrArray *idle_readers;
    GStringChunk *strings;
    GMutex lock;
} Trace;

static inline bool trace_is_complete(const struct trace *trace)
{
    return trace->problems->len == 0;
}

static inline bool trace_has_wall_time(const struct trace *trace)
{
    return trace->clock != DWELL_CLOCK_NONE;
}

static inline bool trace_has_cpu_time(const struct trace *trace)
{
    return trace->clock < DWELL_CLOCK_WALL;
}

/* Both are thread-safe, and keep a sentence once. */
void trace_add_problem(struct trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);
void trace_add_warning(struct trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The real time that a run covers within `range`, its gaps left out. */
int64_t run_elapsed_ns(const struct run *run, struct span range);

/* How much of its life within `range` a process lacks, beyond the gaps of its run. */
int64_t process_missing_ns(const struct process *process, struct span range);
/* Whether it has anything to record. */
bool process_has_hooks(const struct process *process);
/* The module that held `address` at `epoch`, or NULL. */
const struct mapping *process_find_mapping(const struct process *process, uint64_t address,
                                           uint32_t epoch);

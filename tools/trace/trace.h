/* The data of an opened trace (see open.h): its runs, processes, threads and modules, and an index
 * of the threads' blocks.
 *
 * Times are nanoseconds on one timeline that starts at 0. Machines are aligned by real time, and
 * each run begins where the one before it ended. */
#pragma once

#include "common/format/format.h"
#include "common/format/patch.h"

#include <glib.h>
#include <stdbool.h>

#define DWELL_ERROR (dwell_error_quark())
GQuark dwell_error_quark(void);
enum { DWELL_ERROR_FAILED, DWELL_ERROR_USAGE };

/* Nine years. Later times are damage, so that sums of times cannot overflow. */
#define TRACE_TIME_NS_MAX (UINT64_C(1) << 58)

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

/* What came of patching a module in some process: see struct dwell_patch. */
struct patch_outcome {
    uint32_t reason, functions, patched;
};

/* One build of one program or library. Processes share it. */
struct module {
    guint index;
    char *key; /* Names its image file: a build-id in hex, if it has one. */
    char *path;
    char *file_name; /* Without its directory. */
    char *name;      /* The same, with enough of the path to be unique in a run. */
    bool is_main;
    bool is_instrumented; /* It has hooks. */
    bool is_patched;
    GArray *patch_outcomes; /* struct patch_outcome. Most often all processes have the same one. */
    GHashTable *patch_exceptions; /* From a link-time address to an enum dwell_patch_reason. */
    GPtrArray *image_paths;       /* The files in the trace that hold its symbols. */

    /* Private: found on first use, under `lock`. */
    struct image *image;
    bool image_was_sought;
    GHashTable *addresses; /* By symbol, for module_find_symbol(). */
    GHashTable *namesakes; /* For module_find_namesakes(). */
    GMutex lock;
};

/* Where a process had a module. The epoch goes up with each batch of modules that it loads. */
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
    PROCESS_SNAPSHOT, /* It was running when this snapshot was taken. */
};

/* Calls of a function that were made before --keep-last's part of the run. */
struct earlier_calls {
    uint64_t address, calls;
    uint32_t epoch;
};

/* One program image: a process that calls exec is two of these, with one pid. */
struct process {
    guint index;
    struct run *run;
    struct process *parent; /* The process that forked it, or itself before exec. May be NULL. */
    char *file;             /* Its process file. */
    const char *program;    /* The path of the executable. */
    const char *name;       /* The same without its directory. */
    const char *hostname, *machine, *filters;
    struct dwell_process facts; /* pid, rank, clock, features */
    struct span span;
    int64_t clock_shift_ns; /* Added to its CLOCK_MONOTONIC, gives the trace's timeline. */
    int64_t kept_from_ns;   /* Under --keep-last, walks begin here. Otherwise 0. */
    enum process_ending ending;
    bool end_was_seen; /* Its parent saw it exit or be killed. */
    bool is_paused;    /* At the end of what the trace has of it. */
    uint64_t lost_events;
    enum dwell_loss loss;
    GArray *mappings;      /* struct mapping, oldest first */
    GArray *pauses;        /* struct span */
    GArray *earlier_calls; /* Of a patched process. A function may be listed more than once. */
    GPtrArray *regions;    /* Names by number, with holes. */
    GHashTable *variables; /* struct recorded_variable, by number. */
    GPtrArray *threads;

    /* Private. */
    GPtrArray *blocks_files; /* struct records, held open if the process is running. */
    GHashTable *threads_by_serial;
};

/* Where to find a block, and a copy of the fields of its struct dwell_block. Only the span is for
 * use outside this folder. */
struct block_entry {
    struct span span;
    const char *file;                /* NULL for a block made from a ring. */
    const struct records *open_file; /* The same file, if it is held open. */
    GBytes *made;                    /* The bytes of a block made from a ring. */
    uint64_t offset, body_checksum;
    uint32_t head_bytes, body_bytes, calls, events;
    uint32_t number, steps, next_chunk, start_depth, min_depth, inherited_depth;
    bool is_checkpoint, has_values;
};

struct thread {
    guint index; /* Unlike tid, this is unique in the trace. */
    struct process *process;
    uint32_t serial, tid;
    char name[DWELL_THREAD_NAME_BYTES + 1]; /* Its latest name. */
    struct span span;
    uint64_t calls, counted_calls; /* The first includes the second. */
    uint64_t events, missing_blocks;
    uint64_t samples; /* Of CPU time. */
    bool has_samples; /* Of CPU time or of waits. */
    GArray *blocks;   /* struct block_entry, in order */

    /* Private: see thread_entry.h. */
    struct trace *trace;
    const char *entry;
};

typedef struct trace {
    const char *path;                      /* Of its first directory, and absolute. */
    GPtrArray *runs, *processes, *threads; /* Each in order of start. */
    GPtrArray *modules;
    struct span span;
    uint64_t calls, counted_calls; /* The first includes the second. */
    uint64_t samples;              /* Of CPU time. */
    bool has_samples;              /* Of CPU time or of waits. */
    bool has_values;               /* Of the program's arguments: see values.h. */
    uint64_t events, lost_events;
    uint64_t event_bytes;   /* On disk, without names. */
    enum dwell_clock clock; /* The least detailed of its processes. */
    uint32_t features;      /* enum dwell_feature, of any process */
    bool lacks_run_delay;   /* In any process. */
    GHashTable *matched;    /* The recording filters that matched something. */
    GPtrArray *snapshots;   /* struct snapshot: see snapshots.h. */

    /* Messages for the user. A walk can add to both lists, so read them after it. */
    GPtrArray *problems; /* Why the trace is not complete. */
    GPtrArray *warnings; /* What else makes its numbers doubtful. */

    /* Private. */
    GHashTable *modules_by_identity;
    GHashTable *image_paths; /* From a module key to the paths of its image files. */
    GArray *event_curve;
    bool has_thread_entries;
    struct function_store *function_store;
    GAsyncQueue *spare_readers;
    GStringChunk *strings;
    GPtrArray *summary_sets; /* The hash tables that walk summaries point to. */
    GMutex lock;             /* Guards problems, warnings and summary_sets. */
} Trace;

static inline bool module_is_traced(const struct module *module)
{
    return module->is_instrumented || module->is_patched;
}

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

/* Whether waits can be split into blocked and runnable time. */
static inline bool trace_splits_waits(const struct trace *trace)
{
    return trace_has_cpu_time(trace) && !trace->lacks_run_delay;
}

/* With no process yet, recording has only just begun, which counts as running. */
bool trace_is_running(const struct trace *trace);
/* Frees what the summaries of earlier walks point to. For one who walks a trace again and again. */
void trace_forget_summaries(struct trace *trace);
/* Whether some module is patched, and none has hooks. */
bool trace_is_only_patched(const struct trace *trace);
bool process_is_patched(const struct process *process);
/* Whether it was recorded so as to have samples. It may have none all the same. */
bool process_wants_samples(const struct process *process);

/* Both are thread-safe, and drop a message that is already listed. */
void trace_add_problem(struct trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);
void trace_add_warning(struct trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* The real time that a run covers within `range`, its gaps left out. */
int64_t run_elapsed_ns(const struct run *run, struct span range);

/* How much of a process's life within `range` was paused or dropped while other processes of its
 * run were recording. */
int64_t process_missing_ns(const struct process *process, struct span range);
/* Whether the process has events, or a traced module that could make some. */
bool process_has_hooks(const struct process *process);
/* The mapping that held `address` at `epoch`, or NULL. */
const struct mapping *process_find_mapping(const struct process *process, uint64_t address,
                                           uint32_t epoch);

#include "trace/process_file.h"

#include "common/format/verify.h"
#include "trace/keep_last.h"
#include "trace/liveness.h"
#include "trace/process_records.h"
#include "trace/ring_copy.h"
#include "trace/ring_tail.h"

#include <errno.h>
#include <sys/resource.h>

static void close_blocks_file(void *records)
{
    records_close(records);
    g_free(records);
}

static struct process *process_create(struct trace *trace, const char *file)
{
    struct process *process = g_new0(struct process, 1);

    process->file = g_string_chunk_insert(trace->strings, file);
    process->program = process->name = "?";
    process->hostname = process->machine = process->filters = "";
    process->facts.rank = -1;
    process->mappings = g_array_new(FALSE, FALSE, sizeof(struct mapping));
    process->pauses = g_array_new(FALSE, FALSE, sizeof(struct span));
    process->earlier_calls = g_array_new(FALSE, FALSE, sizeof(struct earlier_calls));
    process->regions = g_ptr_array_new();
    process->variables = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    process->blocks_files = g_ptr_array_new_with_free_func(close_blocks_file);
    process->threads = g_ptr_array_new();
    process->threads_by_serial = g_hash_table_new(NULL, NULL);
    return process;
}

void process_destroy(void *data)
{
    struct process *process = data;

    g_ptr_array_unref(process->blocks_files);
    g_array_unref(process->mappings);
    g_array_unref(process->pauses);
    g_array_unref(process->earlier_calls);
    g_ptr_array_unref(process->regions);
    g_hash_table_unref(process->variables);
    g_ptr_array_unref(process->threads);
    g_hash_table_unref(process->threads_by_serial);
    g_free(process);
}

/* Under --keep-last, a running process deletes its oldest blocks files at any moment, so they are
 * all opened now and held open. They are opened newest first, so that those which are found have no
 * gap between them. */
static void hold_blocks_files(struct process *process, GPtrArray *paths)
{
    struct rlimit limit;

    if (paths->len > 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
    for (guint i = paths->len; i > 0; i--) {
        struct records *records = g_new(struct records, 1);

        if (!records_open(records, paths->pdata[i - 1])) {
            g_free(records);
            g_ptr_array_remove_range(paths, 0, i);
            break;
        }
        records->is_held_open = true;
        g_ptr_array_insert(process->blocks_files, 0, records);
    }
}

/* Returns the size of the files together. */
static uint64_t take_blocks_files(struct trace *trace, struct process *process,
                                  const GPtrArray *paths, bool may_be_torn)
{
    const GPtrArray *held = process->blocks_files;
    uint64_t bytes = 0;

    for (guint i = 0; i < paths->len; i++) {
        g_auto(Records) own = {0};
        struct records *records = i < held->len ? held->pdata[i] : &own;

        if (records == &own && !records_open(records, paths->pdata[i]))
            continue;
        process_records_load(trace, process, records,
                             g_string_chunk_insert_const(trace->strings, paths->pdata[i]),
                             may_be_torn);
        bytes += records->file_bytes;
    }
    return bytes;
}

/* Fails only for a newer format. A damaged header is a problem, and reads as that of a process that
 * exited. */
static bool read_header(struct trace *trace, struct records *records, const char *path,
                        struct dwell_header *header, GError **error)
{
    const struct dwell_outcome *outcome = &header->outcome;

    *header = (struct dwell_header){0};
    records_read(records, 0, header, sizeof *header);
    if (header->magic == DWELL_PROCESS_MAGIC && header->version > DWELL_FORMAT_VERSION) {
        g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                    "%s has trace format version %u, and this dwell reads up to version %d; use a "
                    "newer dwell",
                    path, header->version, DWELL_FORMAT_VERSION);
        return false;
    }
    if (header->magic != DWELL_PROCESS_MAGIC || header->version == 0 ||
        MAX(outcome->end_ns, outcome->kept_from_ns) > TRACE_TIME_NS_MAX ||
        (!outcome->ending && header->version > 1 && header->outcome_checksum) ||
        (outcome->ending && !outcome->loss &&
         !dwell_checksum_matches(header->outcome_checksum, outcome, sizeof *outcome))) {
        /* A process creates its file, and then writes the header. */
        if (records->file_bytes == 0)
            trace_add_problem(
                trace,
                "%s is empty: its process was killed as it started, or the file is truncated",
                path);
        else
            trace_add_problem(trace, "%s is damaged or truncated in its header", path);
        *header = (struct dwell_header){.outcome.ending = DWELL_ENDING_EXIT};
    }
    /* Format 1 has a futex in this field. Only a process that ended cleanly reset it to 0. */
    if (header->version == 1 && !outcome->ending)
        header->child_loss = 0;
    records->next_offset = sizeof *header;
    return true;
}

static enum process_ending find_ending(const struct dwell_outcome *outcome,
                                       struct liveness liveness)
{
    if (outcome->ending == DWELL_ENDING_SNAPSHOT)
        return PROCESS_SNAPSHOT;
    if (outcome->ending)
        return outcome->ending == DWELL_ENDING_EXEC ? PROCESS_EXECED : PROCESS_EXITED;
    if (liveness.is_running)
        return PROCESS_RUNNING;
    if (liveness.was_seen_to_exit)
        return PROCESS_EXITED;
    return liveness.is_copy && !liveness.was_seen_killed ? PROCESS_UNKNOWN : PROCESS_KILLED;
}

/* Sets the process's span and ending, and reports what it lost. */
static void take_outcome(struct trace *trace, struct process *process,
                         const struct dwell_header *header, struct liveness liveness)
{
    const struct dwell_outcome *outcome = &header->outcome;
    struct span *span = &process->span;

    *span = (struct span){(int64_t)process->facts.start_ns, (int64_t)outcome->end_ns};
    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];

        if (span->start_ns == 0 || thread->span.start_ns < span->start_ns)
            span->start_ns = thread->span.start_ns;
        span->end_ns = MAX(span->end_ns, thread->span.end_ns);
        if (thread->missing_blocks > 0)
            trace_add_problem(trace, "blocks of %s are missing", process->name);
    }
    span->end_ns = MAX(span->end_ns, span->start_ns);
    if (outcome->paused_since_ns)
        process_add_pause(process, outcome->paused_since_ns, (uint64_t)span->end_ns);
    process->lost_events = header->lost_events;
    process->loss = outcome->loss < DWELL_LOSS_COUNT ? outcome->loss : DWELL_LOSS_NONE;
    if (outcome->loss || header->lost_events)
        trace_add_problem(trace, "events of %s are missing: %s", process->name,
                          dwell_loss_text(outcome->loss));
    if (header->child_loss)
        trace_add_problem(trace, "children of %s are missing: %s", process->name,
                          dwell_loss_text(header->child_loss));
    process->ending = find_ending(outcome, liveness);
    process->end_was_seen = liveness.was_seen_to_exit || liveness.was_seen_killed;
    process->is_paused = outcome->paused_since_ns != 0;
}

static void take_rings(struct trace *trace, struct process *process,
                       const struct process_files *files, struct ring_copy *rings,
                       struct dwell_header *header, struct liveness liveness)
{
    g_autoptr(GArray) counters =
        ring_copy_counters(liveness.may_have_rings ? files->process : NULL, files->rings);

    if (header->rings_in_use & ~rings->places) {
        ring_copy_add_recent(rings, files->recent);
        if (!liveness.is_running)
            trace_add_problem(trace, "the last events of %s are missing with its rings",
                              process->name);
    }
    if (!header->outcome.loss)
        header->outcome.loss = rings->loss;
    ring_tails_index(trace, process, rings->chunks, counters,
                     liveness.is_running || header->outcome.ending == DWELL_ENDING_SNAPSHOT);
}

static void take_events(struct trace *trace, struct process *process,
                        const struct process_files *files, struct records *records,
                        const struct dwell_header *header, bool is_running)
{
    bool is_final = header->outcome.ending && !header->rings_in_use && !is_running;
    uint64_t blocks_bytes;

    process->kept_from_ns = (int64_t)header->outcome.kept_from_ns;
    process_records_load(trace, process, records, process->file, !is_final);
    blocks_bytes = take_blocks_files(trace, process, files->blocks, !is_final);
    if ((is_final || header->outcome.ending == DWELL_ENDING_SNAPSHOT) && header->magic &&
        !header->outcome.loss &&
        (records->file_bytes != header->outcome.file_bytes ||
         blocks_bytes != header->outcome.blocks_bytes || header->request))
        trace_add_problem(trace, "%s is truncated or altered", files->process);
}

/* A running process moves events from its rings into blocks, and updates its header before it
 * deletes a blocks file. So the rings are copied first, then the blocks files are opened, and the
 * header is read last. In that order no event is missed. Counters are read after all of
 * these, so that no call is counted twice. */
static bool read_process(struct trace *trace, struct process *process,
                         const struct process_files *files, GError **error)
{
    struct liveness liveness = liveness_check(files->process);
    struct dwell_header header;

    if (liveness.may_have_rings && !liveness.is_running)
        ring_copy_rescue(files->process);

    g_auto(RingCopy) rings =
        ring_copy_take(liveness.may_have_rings ? files->process : NULL, files->rings);
    g_auto(Records) records;

    if (liveness.is_running)
        hold_blocks_files(process, files->blocks);
    if (!records_open(&records, files->process)) {
        trace_add_problem(trace, "cannot read %s: %s", files->process, g_strerror(errno));
        return true;
    }
    if (liveness.is_running && records.file_bytes == 0)
        return true;
    if (!read_header(trace, &records, files->process, &header, error))
        return false;
    take_events(trace, process, files, &records, &header, liveness.is_running);
    take_rings(trace, process, files, &rings, &header, liveness);
    take_outcome(trace, process, &header, liveness);
    if (process->kept_from_ns)
        keep_last_choose_start(trace, process);
    return true;
}

bool process_file_load(struct trace *trace, const struct process_files *files, GError **error)
{
    struct process *process = process_create(trace, files->process);
    bool is_read = read_process(trace, process, files, error);

    if (process->span.start_ns == 0 && process->threads->len == 0)
        process_destroy(process);
    else
        g_ptr_array_add(trace->processes, process);
    return is_read;
}

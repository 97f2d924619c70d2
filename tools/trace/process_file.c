/* Loads what one process wrote: its facts, its modules and the index of its blocks. */
#include "common/format/verify.h"
#include "trace/kept.h"
#include "trace/liveness.h"
#include "trace/loading.h"
#include "trace/records.h"
#include "trace/ring_copy.h"

#include <errno.h>
#include <sys/resource.h>

/* Nine years. Sums of times below this cannot overflow. */
#define TIME_NS_MAX (UINT64_C(1) << 58)

static void clear_entry(void *entry)
{
    g_bytes_unref(((struct block_entry *)entry)->made);
}

void thread_destroy(void *data)
{
    struct thread *thread = data;

    g_array_unref(thread->blocks);
    g_free(thread);
}

void process_destroy(void *data)
{
    struct process *process = data;

    g_ptr_array_unref(process->blocks_files);
    g_array_unref(process->mappings);
    g_array_unref(process->pauses);
    g_ptr_array_unref(process->regions);
    g_ptr_array_unref(process->threads);
    g_free(process);
}

static const char *keep_string(struct trace *trace, const char *text)
{
    return g_string_chunk_insert_const(trace->strings, text);
}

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
    process->regions = g_ptr_array_new();
    process->blocks_files = g_ptr_array_new_with_free_func(close_blocks_file);
    process->threads = g_ptr_array_new();
    return process;
}

bool process_has_hooks(const struct process *process)
{
    for (guint i = 0; i < process->mappings->len; i++) {
        if (g_array_index(process->mappings, struct mapping, i).module->is_instrumented)
            return true;
    }
    return process->threads->len > 0;
}

static struct thread *find_thread(struct loader *loader, uint32_t serial)
{
    struct thread *thread = g_hash_table_lookup(loader->threads, GUINT_TO_POINTER(serial));

    if (thread)
        return thread;
    thread = g_new0(struct thread, 1);
    thread->process = loader->process;
    thread->serial = serial;
    thread->blocks = g_array_new(FALSE, FALSE, sizeof(struct block_entry));
    g_array_set_clear_func(thread->blocks, clear_entry);
    g_hash_table_insert(loader->threads, GUINT_TO_POINTER(serial), thread);
    g_ptr_array_add(loader->process->threads, thread);
    g_ptr_array_add(loader->trace->threads, thread);
    return thread;
}

static void warn_about_block(struct loader *loader, const struct dwell_block *block)
{
    if (block->strays > 0)
        trace_add_warning(
            loader->trace,
            "%s went on with calls that it had not entered on the same thread, as when "
            "a fiber moves between threads. Counts are exact, but the functions further "
            "out on such a stack may lack some time and callees",
            loader->process->name);
    if (block->flags & DWELL_BLOCK_UNSEEN_SWITCHES)
        trace_add_warning(
            loader->trace,
            "%s switched stacks at unknown moments between two calls, so the functions "
            "that switch may have each other's time. Switch from a small function that "
            "is traced",
            loader->process->name);
    if (block->backward_steps > 0)
        trace_add_warning(loader->trace, "the clock stepped back in %s; those steps count as 0",
                          loader->process->name);
}

bool index_block(struct loader *loader, const struct dwell_block *block, struct block_entry entry)
{
    struct thread *thread;

    if (block->start_ns > block->end_ns || block->end_ns > TIME_NS_MAX)
        return false;
    thread = find_thread(loader, block->thread);
    entry.span = (struct span){(int64_t)block->start_ns, (int64_t)block->end_ns};
    entry.number = block->number;
    entry.steps = block->steps;
    entry.calls = block->calls;
    entry.events = block->events;
    entry.start_depth = block->start_depth;
    entry.min_depth = block->min_depth;
    entry.inherited_depth = block->flags >> DWELL_BLOCK_INHERITED_SHIFT;
    entry.next_chunk = block->next_chunk;
    entry.is_checkpoint = block->flags & DWELL_BLOCK_CHECKPOINT;
    if (thread->blocks->len == 0) {
        thread->span.start_ns = entry.span.start_ns;
        thread->missing_blocks = loader->process->kept_from_ns ? 0 : entry.number;
    } else {
        uint32_t last =
            g_array_index(thread->blocks, struct block_entry, thread->blocks->len - 1).number;

        if (entry.number <= last || entry.span.start_ns < thread->span.end_ns)
            return false;
        thread->missing_blocks += entry.number - last - 1;
    }
    g_array_append_val(thread->blocks, entry);
    thread->span.end_ns = entry.span.end_ns;
    thread->tid = block->tid;
    thread->calls += block->calls;
    thread->events += block->events;
    memcpy(thread->name, block->thread_name, sizeof block->thread_name);
    warn_about_block(loader, block);
    return true;
}

static bool take_facts(struct loader *loader, struct cursor *in)
{
    struct process *process = loader->process;
    struct dwell_process facts;
    const char *slash;

    if (!cursor_copy(in, &facts, sizeof facts) || facts.start_ns > TIME_NS_MAX ||
        facts.clock > DWELL_CLOCK_NONE || facts.realtime_offset_ns < -(int64_t)TIME_NS_MAX ||
        facts.realtime_offset_ns > INT64_MAX / 2)
        return false;
    process->facts = facts;
    process->program = keep_string(loader->trace, cursor_string(in));
    process->hostname = keep_string(loader->trace, cursor_string(in));
    process->machine = keep_string(loader->trace, cursor_string(in));
    process->filters = keep_string(loader->trace, cursor_string(in));
    slash = strrchr(process->program, '/');
    process->name = slash ? slash + 1 : process->program;
    return true;
}

static bool take_module(struct loader *loader, struct cursor *in)
{
    struct dwell_module record;
    struct mapping mapping;

    cursor_copy(in, &record, sizeof record);
    record.key[sizeof record.key - 1] = '\0';
    mapping = (struct mapping){record.start, record.end, record.bias, record.epoch,
                               module_find(loader, &record, cursor_string(in))};
    g_array_append_val(loader->process->mappings, mapping);
    return true;
}

static bool take_region(struct loader *loader, struct cursor *in)
{
    GPtrArray *regions = loader->process->regions;
    uint32_t number;

    if (!cursor_copy(in, &number, sizeof number) || number >= DWELL_REGION_LIMIT)
        return false;
    g_ptr_array_set_size(regions, (int)MAX(regions->len, number + 1));
    regions->pdata[number] = (char *)keep_string(loader->trace, cursor_string(in));
    return true;
}

static bool add_pause(struct process *process, uint64_t start_ns, uint64_t end_ns)
{
    struct span pause = {(int64_t)start_ns, (int64_t)end_ns};

    if (start_ns > end_ns || end_ns > TIME_NS_MAX)
        return false;
    g_array_append_val(process->pauses, pause);
    return true;
}

static bool take_record(struct loader *loader, struct records *records, const char *file)
{
    const struct dwell_record *record = &records->record;
    struct cursor *in = &records->head;
    struct dwell_block block;
    struct dwell_span pause;

    switch (record->type) {
    case DWELL_RECORD_PROCESS:
        return take_facts(loader, in);
    case DWELL_RECORD_MODULE:
        return take_module(loader, in);
    case DWELL_RECORD_REGION:
        return take_region(loader, in);
    case DWELL_RECORD_PAUSE:
        return cursor_copy(in, &pause, sizeof pause) &&
               add_pause(loader->process, pause.start_ns, pause.end_ns);
    case DWELL_RECORD_MATCHED:
        g_hash_table_add(loader->trace->matched,
                         (char *)keep_string(loader->trace, cursor_string(in)));
        return true;
    case DWELL_RECORD_BLOCK:
        loader->trace->event_bytes += records->next_offset - records->offset;
        return cursor_copy(in, &block, sizeof block) &&
               index_block(loader, &block,
                           (struct block_entry){.file = file,
                                                .open_file = records->is_kept_open ? records : NULL,
                                                .offset = records->offset + sizeof *record,
                                                .head_bytes = record->head_bytes,
                                                .body_bytes = record->body_bytes,
                                                .body_checksum = record->body_checksum});
    default:
        return true;
    }
}

/* The last record may be torn if the process could be cut off while writing it. */
static void take_records(struct loader *loader, struct records *records, const char *file,
                         bool may_be_torn)
{
    while (records_next(records)) {
        if ((!take_record(loader, records, file) || records->head.failed) &&
            records->damage_offset < 0)
            records->damage_offset = (int64_t)records->offset;
    }
    if (records->damage_offset >= 0 &&
        !(may_be_torn && (uint64_t)records->damage_offset == records->next_offset))
        trace_add_problem(loader->trace,
                          "%s is damaged or truncated at byte %" G_GINT64_FORMAT
                          "; what is intact is shown",
                          file, records->damage_offset);
}

/* A running process deletes the oldest all the time, so its files are opened at once and stay open.
 * The newest comes first, so that those which are found have no gap between them. */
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
        records->is_kept_open = true;
        g_ptr_array_insert(process->blocks_files, 0, records);
    }
}

static uint64_t take_blocks_files(struct loader *loader, const GPtrArray *paths, bool may_be_torn)
{
    const GPtrArray *held = loader->process->blocks_files;
    uint64_t bytes = 0;

    for (guint i = 0; i < paths->len; i++) {
        g_auto(Records) own = {0};
        struct records *records = i < held->len ? held->pdata[i] : &own;

        if (records == &own && !records_open(records, paths->pdata[i]))
            continue;
        take_records(loader, records, keep_string(loader->trace, paths->pdata[i]), may_be_torn);
        bytes += records->file_bytes;
    }
    return bytes;
}

static bool read_header(struct trace *trace, struct records *records, const char *path,
                        struct dwell_header *header, GError **error)
{
    const void *bytes = records_peek(records, 0, sizeof *header);
    const struct dwell_outcome *outcome = &header->outcome;

    *header = (struct dwell_header){0};
    if (bytes)
        memcpy(header, bytes, sizeof *header);
    if (header->magic == DWELL_PROCESS_MAGIC && header->version > DWELL_FORMAT_VERSION) {
        g_set_error(error, DWELL_ERROR, DWELL_ERROR_FAILED,
                    "%s has trace format version %u, and this dwell reads up to version %d; use a "
                    "newer dwell",
                    path, header->version, DWELL_FORMAT_VERSION);
        return false;
    }
    if (header->magic != DWELL_PROCESS_MAGIC || header->version == 0 ||
        MAX(outcome->end_ns, outcome->kept_from_ns) > TIME_NS_MAX ||
        (!outcome->ending && header->version > 1 && header->outcome_checksum) ||
        (outcome->ending && !outcome->loss &&
         !dwell_checksum_matches(header->outcome_checksum, outcome, sizeof *outcome))) {
        trace_add_problem(trace, "%s is damaged or truncated in its header", path);
        *header = (struct dwell_header){.outcome.ending = DWELL_ENDING_EXIT};
    }
    /* Format 1 has a futex there, which a process left at 0 if it could. */
    if (header->version == 1 && !outcome->ending)
        header->child_loss = 0;
    records->next_offset = sizeof *header;
    return true;
}

static enum process_ending find_ending(const struct dwell_outcome *outcome,
                                       struct liveness liveness)
{
    if (outcome->ending)
        return outcome->ending == DWELL_ENDING_EXEC ? PROCESS_EXECED : PROCESS_EXITED;
    if (liveness.is_running)
        return PROCESS_RUNNING;
    if (liveness.was_seen_to_exit)
        return PROCESS_EXITED;
    return liveness.is_copy && !liveness.was_seen_killed ? PROCESS_UNKNOWN : PROCESS_KILLED;
}

static void take_outcome(struct loader *loader, const struct dwell_header *header,
                         struct liveness liveness)
{
    struct process *process = loader->process;
    const struct dwell_outcome *outcome = &header->outcome;
    struct span *span = &process->span;

    *span = (struct span){(int64_t)process->facts.start_ns, (int64_t)outcome->end_ns};
    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];

        if (span->start_ns == 0 || thread->span.start_ns < span->start_ns)
            span->start_ns = thread->span.start_ns;
        span->end_ns = MAX(span->end_ns, thread->span.end_ns);
        if (thread->missing_blocks > 0)
            trace_add_problem(loader->trace, "blocks of %s are missing", process->name);
    }
    span->end_ns = MAX(span->end_ns, span->start_ns);
    if (outcome->paused_since_ns)
        add_pause(process, outcome->paused_since_ns, (uint64_t)span->end_ns);
    process->lost_events = header->lost_events;
    process->loss = outcome->loss < DWELL_LOSS_COUNT ? outcome->loss : DWELL_LOSS_NONE;
    if (outcome->loss || header->lost_events)
        trace_add_problem(loader->trace, "events of %s are missing: %s", process->name,
                          dwell_loss_text(outcome->loss));
    if (header->child_loss)
        trace_add_problem(loader->trace, "children of %s are missing: %s", process->name,
                          dwell_loss_text(header->child_loss));
    process->ending = find_ending(outcome, liveness);
    process->end_was_seen = liveness.was_seen_to_exit || liveness.was_seen_killed;
    process->is_paused = outcome->paused_since_ns != 0;
}

static void take_rings(struct loader *loader, const struct process_files *files,
                       struct ring_copy *rings, struct dwell_header *header, bool is_running)
{
    if (header->rings_in_use & ~rings->places) {
        ring_copy_add_recent(rings, files->recent);
        if (!is_running)
            trace_add_problem(loader->trace, "the last events of %s are missing with its rings",
                              loader->process->name);
    }
    if (!header->outcome.loss)
        header->outcome.loss = rings->loss;
    index_ring_tails(loader, rings->chunks);
}

static void take_events(struct loader *loader, const struct process_files *files,
                        struct records *records, const struct dwell_header *header, bool is_running)
{
    bool is_final = header->outcome.ending && !header->rings_in_use && !is_running;
    uint64_t blocks_bytes;

    loader->process->kept_from_ns = (int64_t)header->outcome.kept_from_ns;
    g_hash_table_remove_all(loader->threads);
    take_records(loader, records, loader->process->file, !is_final);
    blocks_bytes = take_blocks_files(loader, files->blocks, !is_final);
    if (is_final && header->magic && !header->outcome.loss &&
        (records->file_bytes != header->outcome.file_bytes ||
         blocks_bytes != header->outcome.blocks_bytes || header->request))
        trace_add_problem(loader->trace, "%s is truncated or altered", files->process);
}

/* Events move from the rings to the blocks, and out of the oldest blocks files once the header says
 * so. Reading in that order, none slips between. */
static bool read_process(struct loader *loader, const struct process_files *files, GError **error)
{
    struct liveness liveness = liveness_check(files->process);
    struct trace *trace = loader->trace;
    struct dwell_header header;

    if (liveness.may_have_rings && !liveness.is_running)
        ring_copy_rescue(files->process);

    g_auto(RingCopy) rings =
        ring_copy_take(liveness.may_have_rings ? files->process : NULL, files->rings);
    g_auto(Records) records;

    if (liveness.is_running)
        hold_blocks_files(loader->process, files->blocks);
    if (!records_open(&records, files->process)) {
        trace_add_problem(trace, "cannot read %s: %s", files->process, g_strerror(errno));
        return true;
    }
    if (liveness.is_running && records.file_bytes == 0)
        return true;
    if (!read_header(trace, &records, files->process, &header, error))
        return false;
    take_events(loader, files, &records, &header, liveness.is_running);
    take_rings(loader, files, &rings, &header, liveness.is_running);
    take_outcome(loader, &header, liveness);
    if (loader->process->kept_from_ns)
        kept_settle(trace, loader->process);
    return true;
}

bool load_process(struct loader *loader, const struct process_files *files, GError **error)
{
    bool is_read;

    loader->process = process_create(loader->trace, files->process);
    is_read = read_process(loader, files, error);
    if (loader->process->span.start_ns == 0 && loader->process->threads->len == 0)
        process_destroy(loader->process);
    else
        g_ptr_array_add(loader->trace->processes, loader->process);
    return is_read;
}

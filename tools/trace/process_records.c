#include "trace/process_records.h"

#include "common/base/text.h"
#include "common/format/decoder.h"
#include "common/format/verify.h"
#include "trace/block_index.h"
#include "trace/module.h"
#include "trace/values.h"

static const char *intern_string(struct trace *trace, const char *text)
{
    return g_string_chunk_insert_const(trace->strings, text);
}

static bool take_facts(struct trace *trace, struct process *process, struct cursor *in)
{
    struct dwell_process facts;

    if (!cursor_copy(in, &facts, sizeof facts) || facts.start_ns > TRACE_TIME_NS_MAX ||
        facts.clock > DWELL_CLOCK_NONE || facts.realtime_offset_ns < -(int64_t)TRACE_TIME_NS_MAX ||
        facts.realtime_offset_ns > INT64_MAX / 2)
        return false;
    process->facts = facts;
    process->program = intern_string(trace, cursor_string(in));
    process->hostname = intern_string(trace, cursor_string(in));
    process->machine = intern_string(trace, cursor_string(in));
    process->filters = intern_string(trace, cursor_string(in));
    process->name = text_file_name(process->program);
    return true;
}

static void take_module(struct trace *trace, struct process *process, struct cursor *in)
{
    struct dwell_module record;
    struct mapping mapping;

    cursor_copy(in, &record, sizeof record);
    record.key[sizeof record.key - 1] = '\0';
    mapping = (struct mapping){record.start, record.end, record.bias, record.epoch,
                               module_intern(trace, &record, cursor_string(in))};
    g_array_append_val(process->mappings, mapping);
}

static bool take_patch(struct process *process, struct cursor *in)
{
    struct dwell_patch patch;
    struct dwell_patch_exception exception;
    const struct mapping *mapping;

    if (!cursor_copy(in, &patch, sizeof patch) || patch.patched > patch.functions ||
        !(mapping = process_find_mapping(process, patch.module_start, patch.module_epoch)))
        return false;
    module_add_patch_outcome(mapping->module,
                             (struct patch_outcome){patch.reason, patch.functions, patch.patched});
    while (patch.exception_count-- > 0 && cursor_copy(in, &exception, sizeof exception))
        g_hash_table_insert(mapping->module->patch_exceptions,
                            GSIZE_TO_POINTER(mapping->start - mapping->bias + exception.offset),
                            GUINT_TO_POINTER(exception.reason));
    return true;
}

static bool take_region(struct trace *trace, struct process *process, struct cursor *in)
{
    GPtrArray *regions = process->regions;
    uint32_t number;

    if (!cursor_copy(in, &number, sizeof number) || number >= DWELL_REGION_LIMIT)
        return false;
    g_ptr_array_set_size(regions, (int)MAX(regions->len, number + 1));
    regions->pdata[number] = (char *)intern_string(trace, cursor_string(in));
    return true;
}

/* Only the record before the first block counts. Later ones include the blocks that are here. */
static bool take_earlier_calls(struct process *process, struct records *records)
{
    const struct dwell_record *record = &records->record;
    struct earlier_calls entry = {0};
    const void *body;
    struct cursor in;

    if (process->threads->len > 0)
        return true;
    body = records_peek(records, records->next_offset - record->body_bytes, record->body_bytes);
    if (!body || !dwell_checksum_matches(record->body_checksum, body, record->body_bytes))
        return false;
    g_array_set_size(process->earlier_calls, 0);
    for (in = cursor_over(body, record->body_bytes); cursor_left(&in) > 0;) {
        entry.address += dwell_unzigzag(cursor_varint(&in));
        entry.epoch = (uint32_t)cursor_varint(&in);
        entry.calls = cursor_varint(&in);
        g_array_append_val(process->earlier_calls, entry);
    }
    return !in.failed;
}

bool process_add_pause(struct process *process, uint64_t start_ns, uint64_t end_ns)
{
    struct span pause = {(int64_t)start_ns, (int64_t)end_ns};

    if (start_ns > end_ns || end_ns > TRACE_TIME_NS_MAX)
        return false;
    g_array_append_val(process->pauses, pause);
    return true;
}

static bool take_record(struct trace *trace, struct process *process, struct records *records,
                        const char *file)
{
    const struct dwell_record *record = &records->record;
    struct cursor *in = &records->head;
    struct dwell_block block;
    struct dwell_span pause;

    switch (record->type) {
    case DWELL_RECORD_PROCESS:
        return take_facts(trace, process, in);
    case DWELL_RECORD_MODULE:
        take_module(trace, process, in);
        return true;
    case DWELL_RECORD_PATCH:
        return take_patch(process, in);
    case DWELL_RECORD_EARLIER_CALLS:
        return take_earlier_calls(process, records);
    case DWELL_RECORD_VARIABLE:
        return variables_add(trace, process, in);
    case DWELL_RECORD_REGION:
        return take_region(trace, process, in);
    case DWELL_RECORD_PAUSE:
        return cursor_copy(in, &pause, sizeof pause) &&
               process_add_pause(process, pause.start_ns, pause.end_ns);
    case DWELL_RECORD_MATCHED:
        g_hash_table_add(trace->matched, (char *)intern_string(trace, cursor_string(in)));
        return true;
    case DWELL_RECORD_BLOCK:
        trace->event_bytes += records->next_offset - records->offset;
        return dwell_decode_head(in, &block) &&
               block_index_add(
                   trace, process, &block,
                   (struct block_entry){.file = file,
                                        .open_file = records->is_held_open ? records : NULL,
                                        .offset = records->offset + sizeof *record,
                                        .head_bytes = record->head_bytes,
                                        .body_bytes = record->body_bytes,
                                        .body_checksum = record->body_checksum});
    default:
        return true;
    }
}

void process_records_load(struct trace *trace, struct process *process, struct records *records,
                          const char *file, bool may_be_torn)
{
    while (records_next(records)) {
        if ((!take_record(trace, process, records, file) || records->head.failed) &&
            records->damage_offset < 0)
            records->damage_offset = (int64_t)records->offset;
    }
    if (records->damage_offset >= 0 &&
        !(may_be_torn && (uint64_t)records->damage_offset == records->next_offset))
        trace_add_problem(trace,
                          "%s is damaged or truncated at byte %" G_GINT64_FORMAT
                          "; what is intact is shown",
                          file, records->damage_offset);
}

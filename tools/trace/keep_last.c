#include "trace/keep_last.h"

#include "common/base/compare.h"
#include "common/format/call_counts.h"
#include "trace/block.h"

/* If less than the first share of the calls lies after the usual start, the start is moved to take
 * in the second share. */
#define WHOLE_SHARE_MIN 0.5
#define WIDENED_SHARE 0.95

static int compare_latest_first(const void *a, const void *b)
{
    const struct block_entry *first = *(void *const *)a, *second = *(void *const *)b;

    return COMPARE(second->span.start_ns, first->span.start_ns);
}

/* The share of `span` that lies after `time_ns`. */
static double share_after(struct span span, int64_t time_ns)
{
    if (span.start_ns >= time_ns || span.end_ns <= time_ns)
        return span.start_ns >= time_ns;
    return (double)(span.end_ns - time_ns) / (double)(span.end_ns - span.start_ns);
}

static int64_t choose_start(const struct process *process)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    double all = 0, whole = 0, shown = 0;
    int64_t start_ns = process->kept_from_ns;

    for (guint i = 0; i < process->threads->len; i++) {
        const struct thread *thread = process->threads->pdata[i];

        for (guint k = 0; k < thread->blocks->len; k++) {
            struct block_entry *entry = &g_array_index(thread->blocks, struct block_entry, k);

            g_ptr_array_add(blocks, entry);
            all += entry->calls;
            whole += entry->calls * share_after(entry->span, start_ns);
        }
    }
    if (whole >= all * WHOLE_SHARE_MIN)
        return start_ns;
    g_ptr_array_sort(blocks, compare_latest_first);
    for (guint i = 0; i < blocks->len && shown < all * WIDENED_SHARE; i++) {
        const struct block_entry *entry = blocks->pdata[i];

        shown += entry->calls;
        start_ns = MIN(start_ns, entry->span.start_ns);
    }
    return start_ns;
}

/* Lists the calls of the block's first steps as earlier calls, and takes those that were only
 * counted off the thread's counts. */
static void add_earlier_calls(const struct dwell_decoder *block, uint32_t steps,
                              struct thread *thread)
{
    const struct dwell_origin *origins = block->origins.data;
    g_autofree uint64_t *calls = g_new0(uint64_t, block->header.origins);
    uint64_t counted =
        dwell_count_calls(block->ops, steps, block->args, calls, block->header.origins);

    thread->calls -= MIN(counted, thread->calls);
    thread->counted_calls -= MIN(counted, thread->counted_calls);
    for (uint32_t i = 0; i < block->header.origins; i++) {
        struct earlier_calls entry = {origins[i].address, calls[i], origins[i].epoch};

        if (entry.calls > 0 && !origins[i].is_unwound)
            g_array_append_val(thread->process->earlier_calls, entry);
    }
}

/* Subtracts the block's calls and events before `start_ns` from the thread's counts. */
static void uncount_before(struct block_reader *reader, struct thread *thread,
                           const struct block_entry *entry, int64_t start_ns, bool keeps_calls)
{
    int64_t now_ns = entry->span.start_ns;
    uint32_t step;

    if (entry->span.end_ns < start_ns && !keeps_calls) {
        thread->calls -= entry->calls;
        thread->events -= entry->events;
        return;
    }
    if (!block_read(reader, entry, DWELL_DECODE_ALL))
        return;
    for (step = 0; step < reader->block.header.steps; step++) {
        uint32_t op = reader->block.ops[step], ticks = reader->block.ticks[step];

        if (ticks == DWELL_TICKS_GAP)
            now_ns += dwell_decode_gap(&reader->block, entry->span.end_ns - now_ns).total_ns;
        else if (ticks != DWELL_TICKS_UNTIMED)
            now_ns += (int64_t)ticks * DWELL_TICK_NS;
        if (now_ns >= start_ns)
            break;
        thread->calls -= op >= DWELL_OP_ENTER_WIDE && thread->calls > 0;
        thread->events -= dwell_op_is_event(op) && thread->events > 0;
    }
    if (keeps_calls)
        add_earlier_calls(&reader->block, step, thread);
}

void keep_last_choose_start(struct trace *trace, struct process *process)
{
    int64_t start_ns = choose_start(process);
    bool keeps_calls = process_is_patched(process);
    struct block_reader *reader = block_reader_take(trace);

    if (start_ns < process->kept_from_ns)
        trace_add_warning(trace,
                          "--keep-last was too small for the threads of %s to share a stretch of "
                          "time, so their numbers cover different ones",
                          process->name);
    process->kept_from_ns = start_ns;
    for (guint i = 0; i < process->threads->len; i++) {
        struct thread *thread = process->threads->pdata[i];
        const struct block_entry *entries = (const void *)thread->blocks->data;

        for (guint k = 0; k < thread->blocks->len && entries[k].span.start_ns < start_ns; k++)
            uncount_before(reader, thread, &entries[k], start_ns, keeps_calls);
    }
    block_reader_return(trace, reader);
}

#include "trace/block_index.h"

#include "common/format/ring.h"

#include <string.h>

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

static struct thread *find_thread(struct trace *trace, struct process *process, uint32_t serial)
{
    struct thread *thread =
        g_hash_table_lookup(process->threads_by_serial, GUINT_TO_POINTER(serial));

    if (thread)
        return thread;
    thread = g_new0(struct thread, 1);
    thread->trace = trace;
    thread->process = process;
    thread->serial = serial;
    thread->blocks = g_array_new(FALSE, FALSE, sizeof(struct block_entry));
    g_array_set_clear_func(thread->blocks, clear_entry);
    g_hash_table_insert(process->threads_by_serial, GUINT_TO_POINTER(serial), thread);
    g_ptr_array_add(process->threads, thread);
    g_ptr_array_add(trace->threads, thread);
    return thread;
}

static void warn_about_block(struct trace *trace, struct process *process,
                             const struct dwell_block *block)
{
    if (block->strays > 0)
        trace_add_warning(
            trace,
            "%s went on with calls that it had not entered on the same thread, as when "
            "a fiber moves between threads. Counts are exact, but the functions further "
            "out on such a stack may lack some time and callees",
            process->name);
    if (block->flags & DWELL_BLOCK_UNSEEN_SWITCHES)
        trace_add_warning(
            trace,
            "%s switched stacks at unknown moments between two calls, so the functions "
            "that switch may have each other's time. Switch from a small function that "
            "is traced",
            process->name);
    if (block->backward_steps > 0)
        trace_add_warning(trace, "the clock stepped back in %s; those steps count as 0",
                          process->name);
}

bool block_index_add(struct trace *trace, struct process *process, const struct dwell_block *block,
                     struct block_entry entry)
{
    struct thread *thread;

    if (block->start_ns > block->end_ns || block->end_ns > TRACE_TIME_NS_MAX ||
        block->counted_calls > (uint64_t)block->steps * DWELL_BATCH_CALLS_MAX ||
        block->samples > block->steps)
        return false;
    thread = find_thread(trace, process, block->thread);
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
    entry.has_values = block->flags & DWELL_BLOCK_VALUES;
    if (thread->blocks->len == 0) {
        thread->span.start_ns = entry.span.start_ns;
        thread->missing_blocks = process->kept_from_ns ? 0 : entry.number;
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
    thread->calls += block->calls + block->counted_calls;
    thread->counted_calls += block->counted_calls;
    thread->events += block->events;
    thread->samples += block->samples;
    thread->has_samples |= (block->flags & DWELL_BLOCK_SAMPLES) != 0;
    memcpy(thread->name, block->thread_name, sizeof block->thread_name);
    warn_about_block(trace, process, block);
    return true;
}

#include "trace/walk_thread.h"

#include "symbols/sorted.h"
#include "trace/event_curve.h"
#include "trace/resolve.h"
#include "trace/walk_batch.h"
#include "trace/walk_stack.h"
#include "trace/walk_state.h"
#include "trace/walk_step.h"
#include "trace/walk_values.h"

enum { STACK_FRAMES_MIN = 64 };

struct walk *walk_create(struct trace *trace, const struct query *query,
                         const struct visitor *visitor, void *state)
{
    struct walk *walk = g_new(struct walk, 1);
    struct call *stack = g_new0(struct call, STACK_FRAMES_MIN);

    *walk = (struct walk){.state = state,
                          .trace = trace,
                          .query = query,
                          .stack = stack,
                          .top = stack,
                          .stack_end = stack + STACK_FRAMES_MIN - 1,
                          .cold = g_new0(struct walk_cold, 1)};
    walk->cold->visitor = visitor;
    walk->cold->origins = g_array_new(FALSE, FALSE, sizeof(struct walk_origin));
    walk->cold->checked = g_array_new(FALSE, FALSE, sizeof(struct batch));
    walk->cold->counted_calls = g_array_new(FALSE, TRUE, sizeof(uint64_t));
    walk->cold->check_ends = g_array_new(FALSE, TRUE, sizeof(int64_t));
    walk->cold->arguments = g_byte_array_new();
    walk->cold->return_value = g_byte_array_new();
    walk->cold->open_arguments = g_byte_array_new();
    walk_reserve_functions(walk, 1);
    return walk;
}

void walk_destroy(struct walk *walk)
{
    g_array_unref(walk->cold->origins);
    g_array_unref(walk->cold->checked);
    g_array_unref(walk->cold->counted_calls);
    g_array_unref(walk->cold->check_ends);
    g_free(walk->cold->hidden_wait);
    g_byte_array_unref(walk->cold->arguments);
    g_byte_array_unref(walk->cold->return_value);
    g_byte_array_unref(walk->cold->open_arguments);
    g_free(walk->cold->by_function);
    g_free(walk->cold);
    g_free(walk->open_calls);
    g_free(walk->accounts);
    g_free(walk->stack);
    g_free(walk);
}

/* Prepares the inner loop for the block that was just read. */
static void set_up_block(struct walk *walk, const struct block_entry *entry)
{
    const struct dwell_origin unlisted = {0};
    struct walk_cold *cold = walk->cold;
    const struct block_reader *reader = cold->reader;
    size_t depth = (size_t)(walk->top - walk->stack);
    size_t exposed = reader->block.header.start_depth - reader->block.header.min_depth;

    walk_set_costs(walk, &reader->block.header);
    walk_open_account(walk, FUNCTION_ROOT, &unlisted);
    /* The block may return into these frames without listing their functions. */
    for (size_t i = depth - MIN(exposed, depth); i <= depth; i++) {
        walk_open_account(walk, walk->stack[i].function, &unlisted);
        /* A walk that starts at this block cannot know that the call was not timed, and every walk
         * must give the same result. */
        walk->stack[i].flags &= ~(uint32_t)CALL_ESTIMATED;
    }
    g_array_set_size(cold->origins, reader->block.header.origins);
    walk->origins = (void *)cold->origins->data;
    walk->origin_count = cold->origins->len;
    for (guint i = 0; i < reader->block.header.origins; i++) {
        const struct dwell_origin *origin =
            (const struct dwell_origin *)reader->block.origins.data + i;

        walk->origins[i] = walk_resolve(walk, origin);
        walk->origins[i].flags |= CALL_NEW;
        walk_open_account(walk, walk->origins[i].function, origin);
    }
    if (cold->visitor->reserve)
        cold->visitor->reserve(walk, trace_function_count(walk->trace));
    cold->sample.frame_count = 0;
    walk->op = reader->block.ops;
    walk->ops_end = reader->block.ops + reader->block.header.steps;
    walk->ticks = reader->block.ticks;
    walk->now_ns = entry->span.start_ns;
    cold->block_end_ns = entry->span.end_ns;
    cold->clock_at_block = walk->clock;
    cold->event_rate = block_event_rate(entry);
    walk_set_fast_limit(walk);
    if (cold->phase == WALK_HIDDEN && walk->now_ns >= cold->range.start_ns)
        walk_begin_showing(walk);
}

/* Adds the cost of the block's hooks to the sums. Only the part within the query's range counts. */
static void count_hooks(struct walk *walk, const struct block_entry *entry)
{
    struct walk_cold *cold = walk->cold;
    int64_t shown_ns = walk->now_ns - MAX(entry->span.start_ns, cold->shown_since_ns);

    if (cold->phase == WALK_SHOWN)
        cold->sums.hooks_ns += (int64_t)(MIN((double)shown_ns * cold->event_rate, entry->steps) *
                                         cold->hook_cost_ps / 1000);
}

static void walk_block(struct walk *walk, guint block)
{
    struct walk_cold *cold = walk->cold;
    const struct block_entry *entry =
        &g_array_index(walk->thread->blocks, struct block_entry, block);

    /* Start afresh after a missing block, or at a checkpoint that restores lost frames. */
    if (cold->phase != WALK_CLOSED &&
        (entry[-1].number + 1 != entry->number || (entry->is_checkpoint && !cold->stack_is_known)))
        walk_close_blocks(walk, 0);
    if (cold->phase == WALK_CLOSED && cold->visitor->wants_values)
        walk_values_open(walk, block);
    if (cold->phase == WALK_CLOSED)
        walk_open_blocks(walk, block);
    cold->has_values = cold->visitor->wants_values && walk_values_are_near(walk, block);
    cold->is_damaged = !block_read(cold->reader, entry, DWELL_DECODE_ALL);
    if (!cold->is_damaged) {
        set_up_block(walk, entry);
        /* The inner loop does not keep the place in the block that values are found by. */
        if (!cold->has_values)
            cold->visitor->loop(walk);
        while (cold->has_values && walk_slow_step(walk))
            continue;
        walk_forget_spot_checks(walk);
        count_hooks(walk, entry);
    }
    if (cold->is_damaged) {
        trace_add_problem(walk->trace, "%s has a damaged block at byte %" G_GUINT64_FORMAT,
                          entry->file ? entry->file : walk->thread->process->file, entry->offset);
        walk_close_blocks(walk, 0);
    }
}

bool walk_advance(struct walk *walk)
{
    struct walk_cold *cold = walk->cold;
    bool is_thread_end;

    if (cold->next_block < cold->end_block) {
        cold->reader = block_reader_take(walk->trace);
        walk_block(walk, cold->next_block++);
        block_reader_return(walk->trace, g_steal_pointer(&cold->reader));
    }
    if (cold->next_block < cold->end_block && !cold->is_past_range)
        return true;
    is_thread_end = cold->next_block == walk->thread->blocks->len && !cold->is_past_range;
    walk_close_blocks(walk, is_thread_end ? CALL_ENDED | CALL_UNFINISHED : 0);
    cold->next_block = cold->end_block;
    return false;
}

/* Orders a block before a time only if the block ends before that time. */
static int compare_block_end(const void *entry, const void *time_ns)
{
    return ((const struct block_entry *)entry)->span.end_ns < *(const int64_t *)time_ns ? -1 : 1;
}

struct span walk_find_blocks(const struct query *query, const struct thread *thread, guint *first,
                             guint *end)
{
    struct span range = {MAX(query->range.start_ns, thread->process->kept_from_ns),
                         query->range.end_ns ? query->range.end_ns : INT64_MAX};

    *first = count_up_to(thread->blocks, &range.start_ns, compare_block_end);
    *end =
        MIN(count_up_to(thread->blocks, &range.end_ns, compare_block_end) + 1, thread->blocks->len);
    if (range.end_ns <= MAX(range.start_ns, thread->span.start_ns))
        *end = *first;
    return range;
}

void walk_start_blocks(struct walk *walk, const struct thread *thread, guint first, guint end)
{
    struct walk_cold *cold = walk->cold;
    guint first_in_range, end_in_range;

    walk_close_blocks(walk, 0);
    walk->thread = thread;
    cold->range = walk_find_blocks(walk->query, thread, &first_in_range, &end_in_range);
    cold->next_block = MAX(first, first_in_range);
    cold->end_block = MIN(end, end_in_range);
    cold->is_past_range = false;
    cold->sums = (struct walk_sums){0};
}

void walk_start(struct walk *walk, const struct thread *thread)
{
    walk_start_blocks(walk, thread, 0, G_MAXUINT);
}

GArray *walk_final_stack(struct trace *trace, const struct thread *thread)
{
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct dwell_frame));
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    struct block_reader *reader = block_reader_take(trace);

    block_find_stack(reader, thread, thread->blocks->len - 1, BLOCK_END, frames);
    for (guint i = 0; i < frames->len; i++) {
        uint32_t id = resolve_function(trace, reader->known_functions, thread->process,
                                       &g_array_index(frames, struct dwell_frame, i).origin);

        g_array_append_val(functions, id);
    }
    block_reader_return(trace, reader);
    return functions;
}

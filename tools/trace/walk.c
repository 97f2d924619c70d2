/* Follows a thread from block to block: sets up each one's tables, and the stack after a seek. */
#include "trace/event_curve.h"
#include "trace/registry.h"
#include "trace/walk_parts.h"

#include <string.h>

/* A step of the loop is shorter than this, so it stops in time for an edge of the range. */
enum { EDGE_MARGIN_NS = DWELL_TICKS_UNTIMED * DWELL_TICK_NS, STACK_FRAMES_MIN = 64 };

static void *grow_cleared(void *array, size_t old_count, size_t count, size_t item_bytes)
{
    array = g_realloc_n(array, count, item_bytes);
    memset((char *)array + old_count * item_bytes, 0, (count - old_count) * item_bytes);
    return array;
}

static void reserve_functions(struct walk *walk, uint32_t needed)
{
    struct walk_rare *rare = walk->rare;
    uint32_t old = rare->function_count;
    uint32_t count = MAX(needed + 63, old + old / 2);

    if (needed <= old)
        return;
    walk->accounts = grow_cleared(walk->accounts, old, count, sizeof *walk->accounts);
    walk->open_calls = grow_cleared(walk->open_calls, old, count, sizeof *walk->open_calls);
    rare->by_function = grow_cleared(rare->by_function, old, count, sizeof *rare->by_function);
    rare->function_count = count;
}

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
                          .rare = g_new0(struct walk_rare, 1)};
    walk->rare->visitor = visitor;
    walk->rare->origins = g_array_new(FALSE, FALSE, sizeof(struct walk_origin));
    reserve_functions(walk, 1);
    return walk;
}

void walk_destroy(struct walk *walk)
{
    g_array_unref(walk->rare->origins);
    g_free(walk->rare->by_function);
    g_free(walk->rare);
    g_free(walk->open_calls);
    g_free(walk->accounts);
    g_free(walk->stack);
    g_free(walk);
}

static struct walk_origin describe_function(struct walk *walk, uint32_t id)
{
    const struct function *function = trace_function(walk->trace, id);
    const struct query *query = walk->query;
    struct walk_origin described = {id, id, query_visibility(query, walk->trace, function), 0};

    if (query->grouping == GROUP_BY_NOTHING)
        described.group = 0;
    else if (query->grouping != GROUP_BY_FUNCTION)
        described.group =
            registry_find_group(walk->trace, query_group_name(query, walk->trace, function), id);
    if (function->kind == FUNCTION_LIBCALL)
        described.flags |= CALL_SURCHARGED;
    return described;
}

static struct walk_origin resolve(struct walk *walk, const struct dwell_origin *origin)
{
    struct walk_rare *rare = walk->rare;
    const struct process *process = walk->thread->process;
    uint32_t id =
        registry_find_function(walk->trace, rare->reader->known_functions, process, origin);
    struct walk_origin resolved;

    reserve_functions(walk, id + 1);
    if (rare->by_function[id].function == 0) {
        resolved = describe_function(walk, id);
        reserve_functions(walk, resolved.group + 1);
        rare->by_function[id] = resolved;
    }
    resolved = rare->by_function[id];
    if (origin->caller)
        resolved.site = registry_find_site(walk->trace, process, origin);
    if (rare->is_early)
        resolved.flags = VISIBILITY_OMITTED;
    return resolved;
}

static void tell_function_count(struct walk *walk)
{
    if (walk->rare->visitor->reserve)
        walk->rare->visitor->reserve(walk, trace_function_count(walk->trace));
}

void walk_push_any(struct walk *walk, struct walk_origin origin, uint32_t flags)
{
    size_t depth = (size_t)(walk->top - walk->stack);

    if (walk->top == walk->stack_end) {
        if (depth > DWELL_DEPTH_MAX) {
            walk->rare->is_damaged = true;
            return;
        }
        walk->stack = g_renew(struct call, walk->stack, 2 * (depth + 1));
        walk->stack_end = walk->stack + 2 * depth + 1;
    }
    if (!(flags & CALL_NEW))
        origin.flags &= CALL_VISIBILITY;
    walk_push(walk, walk->stack + depth + 1, &origin, flags, walk->rare->visitor->enter);
}

void walk_pop_frames(struct walk *walk, uint64_t count, uint32_t how)
{
    for (; count > 0 && walk->top != walk->stack; count--)
        walk_pop(walk, walk->top, how, walk->rare->visitor->leave);
}

static struct walk_origin rename_inherited(struct walk *walk, struct walk_origin origin)
{
    uint32_t id = registry_find_inherited(walk->trace, origin.function);
    uint32_t flags = walk->rare->by_function[origin.function].flags;

    reserve_functions(walk, id + 1);
    walk->rare->by_function[id] = (struct walk_origin){id, id, flags, 0};
    origin.function = origin.group = id;
    return origin;
}

static bool is_main(const struct walk *walk, uint32_t function)
{
    return strcmp(trace_function(walk->trace, function)->symbol, "main") == 0;
}

static void push_inherited(struct walk *walk, struct walk_origin origin)
{
    walk_push_any(walk, origin, CALL_INHERITED);
    if (walk->top->flags & CALL_VISIBILITY ||
        (is_main(walk, origin.function) && walk->top->flags & CALL_OUTERMOST))
        return;
    /* The child's own calls of the function are then the outermost. */
    walk->top->flags &= ~(uint32_t)CALL_OUTERMOST;
    walk->open_calls[origin.group]--;
}

void walk_leave_inherited(struct walk *walk, struct call *call, uint32_t how)
{
    walk->open_calls[call->group] -= (call->flags & CALL_OUTERMOST) != 0;
    call->flags |= how;
    walk->rare->visitor->leave(walk, call);
}

/* Only the thread of a forked child has open frames before its first block. If that block is gone,
 * the oldest that is left says how many remain. */
static uint32_t find_inherited_depth(const struct thread *thread, guint block)
{
    const struct block_entry *entries = (const void *)thread->blocks->data;
    uint32_t depth = entries[0].number == 0 ? entries[0].start_depth : entries[0].inherited_depth;

    for (guint i = 0; i < block && depth > 0; i++)
        depth = MIN(depth, entries[i].min_depth);
    return depth;
}

static void set_boundary(struct walk *walk)
{
    const struct walk_rare *rare = walk->rare;

    walk->boundary_ns =
        (rare->is_early ? rare->range.start_ns : rare->range.end_ns) - EDGE_MARGIN_NS;
}

void walk_begin_showing(struct walk *walk)
{
    struct walk_rare *rare = walk->rare;
    size_t depth = (size_t)(walk->top - walk->stack);

    rare->is_early = false;
    rare->shown_since_ns = walk->now_ns;
    rare->clock_when_shown = walk->clock;
    rare->paused_ns = 0;
    set_boundary(walk);
    for (guint i = 0; i < rare->origins->len; i++)
        walk->origins[i].flags = rare->by_function[walk->origins[i].function].flags | CALL_NEW;
    walk->top = walk->stack;
    walk->stack->self = (struct duration){0};
    if (rare->visitor->begin)
        rare->visitor->begin(walk);
    for (size_t i = 1; i <= depth; i++) {
        struct walk_origin origin = rare->by_function[walk->stack[i].function];

        origin.site = walk->stack[i].site;
        if (walk->stack[i].flags & CALL_INHERITED)
            push_inherited(walk, origin);
        else
            walk_push_any(walk, origin, 0);
    }
}

/* Calls are hidden at first, until walk_begin_showing(). */
static void open_stretch(struct walk *walk, guint block)
{
    struct walk_rare *rare = walk->rare;
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(struct dwell_frame));
    /* The total of a module or a thread is not that of calls, and takes in a child's life. */
    uint32_t inherited_depth =
        walk->query->grouping == GROUP_BY_FUNCTION ? find_inherited_depth(walk->thread, block) : 0;

    rare->is_open = rare->is_early = true;
    rare->stack_is_known = block_find_stack(rare->reader, walk->thread, block, BLOCK_START, frames);
    for (guint i = 0; i < frames->len; i++) {
        struct walk_origin origin =
            resolve(walk, &g_array_index(frames, struct dwell_frame, i).origin);

        if (i >= inherited_depth)
            walk_push_any(walk, origin, 0);
        else if (walk->query->names_inherited_frames && !is_main(walk, origin.function))
            walk_push_any(walk, rename_inherited(walk, origin), 0);
        else
            walk_push_any(walk, origin, CALL_INHERITED);
    }
}

static void close_stretch(struct walk *walk, uint32_t how)
{
    struct walk_rare *rare = walk->rare;
    struct duration charged = duration_between(rare->clock_when_shown, walk->clock);

    rare->sums.is_unfinished |= how & CALL_UNFINISHED && walk->top != walk->stack;
    walk_pop_frames(walk, UINT64_MAX, how);
    if (rare->is_open && !rare->is_early) {
        rare->sums.overhead_ns +=
            walk->now_ns - rare->shown_since_ns - rare->paused_ns - charged.wall_ns;
        duration_add(&rare->sums.traced, duration_between(walk->stack->self, charged));
        if (rare->visitor->end)
            rare->visitor->end(walk);
    }
    rare->is_open = false;
}

static int64_t from_ps(int64_t ps)
{
    return ps * (1 << WALK_FRACTION_BITS) / 1000;
}

/* No measurement within a run sees what a hook did to the code around it: inlining and vectorising
 * that were lost, and registers that were spilled. bench/sections/accuracy.py checks this bound. */
static int64_t hook_error_ps(const struct dwell_cost *cost)
{
    enum { UNSEEN_PERCENT = 65, UNSEEN_PS_MIN = 4000 };

    return cost->error_ps + MAX((int64_t)cost->timed_ps * UNSEEN_PERCENT / 100, UNSEEN_PS_MIN);
}

static void set_costs(struct walk *walk, const struct dwell_block *block)
{
    struct stretch_sums *sums = &walk->rare->sums;
    bool has_times = walk->thread->process->facts.clock != DWELL_CLOCK_NONE;
    bool is_raw = walk->query->raw;

    walk->step_cost = is_raw ? 0 : from_ps(block->cost.timed_ps);
    walk->untimed_cost = is_raw ? 0 : from_ps(block->cost.untimed_ps);
    walk->surcharge = is_raw ? 0 : from_ps(block->cost.libcall_ps);
    walk->hook_error_ps = is_raw || !has_times ? 0 : hook_error_ps(&block->cost);
    walk->rare->hook_cost_ps = has_times ? block->cost.timed_ps : 0;
    walk->untimed_flags = CALL_UNTIMED | (has_times ? CALL_ESTIMATED : 0);
    walk->untimed_spent = 0;
    /* More than any step of the loop can take, so that none is charged. */
    if (!has_times)
        walk->step_cost = from_ps(EDGE_MARGIN_NS * 1000);
    sums->steps += block->steps;
    sums->cost_ps += (double)block->steps * block->cost.timed_ps;
    sums->cost_error_ps += (double)block->steps * block->cost.error_ps;
}

static void open_account(struct walk *walk, uint32_t function, const struct dwell_origin *origin)
{
    int64_t discount = walk->query->raw ? 0 : from_ps(origin->discount_ps);

    walk->accounts[function] =
        (struct walk_account){.step_cost = (int32_t)CLAMP(walk->step_cost - discount, 0, INT32_MAX),
                              .estimate = (int32_t)MIN(from_ps(origin->estimate_ps), INT32_MAX)};
}

static void set_up_block(struct walk *walk, const struct block_entry *entry)
{
    const struct dwell_origin unlisted = {0};
    struct walk_rare *rare = walk->rare;
    const struct block_reader *reader = rare->reader;
    size_t depth = (size_t)(walk->top - walk->stack);
    size_t exposed = reader->block.header.start_depth - reader->block.header.min_depth;

    set_costs(walk, &reader->block.header);
    open_account(walk, FUNCTION_ROOT, &unlisted);
    for (size_t i = depth - MIN(exposed, depth); i <= depth; i++) {
        open_account(walk, walk->stack[i].function, &unlisted);
        /* A walk that starts here cannot know how the call was entered. */
        walk->stack[i].flags &= ~(uint32_t)CALL_ESTIMATED;
    }
    g_array_set_size(rare->origins, reader->block.header.origins);
    walk->origins = (void *)rare->origins->data;
    walk->origin_count = rare->origins->len;
    for (guint i = 0; i < reader->block.header.origins; i++) {
        const struct dwell_origin *origin =
            (const struct dwell_origin *)reader->block.origins.data + i;

        walk->origins[i] = resolve(walk, origin);
        walk->origins[i].flags |= CALL_NEW;
        open_account(walk, walk->origins[i].function, origin);
    }
    tell_function_count(walk);
    walk->op = reader->block.ops;
    walk->ops_end = reader->block.ops + reader->block.header.steps;
    walk->ticks = reader->block.ticks;
    walk->now_ns = entry->span.start_ns;
    rare->block_end_ns = entry->span.end_ns;
    rare->clock_at_block = walk->clock;
    rare->event_rate = block_event_rate(entry);
    set_boundary(walk);
    if (rare->is_early && walk->now_ns >= rare->range.start_ns)
        walk_begin_showing(walk);
}

/* Of a block at an edge of the range, the part within it counts. */
static void count_hooks(struct walk *walk, const struct block_entry *entry)
{
    struct walk_rare *rare = walk->rare;
    int64_t shown_ns = walk->now_ns - MAX(entry->span.start_ns, rare->shown_since_ns);

    if (!rare->is_early)
        rare->sums.hooks_ns += (int64_t)(MIN((double)shown_ns * rare->event_rate, entry->steps) *
                                         rare->hook_cost_ps / 1000);
}

static void walk_block(struct walk *walk, guint block)
{
    struct walk_rare *rare = walk->rare;
    const struct block_entry *entry =
        &g_array_index(walk->thread->blocks, struct block_entry, block);

    if (rare->is_open &&
        (entry[-1].number + 1 != entry->number || (entry->is_checkpoint && !rare->stack_is_known)))
        close_stretch(walk, 0);
    if (!rare->is_open)
        open_stretch(walk, block);
    rare->is_damaged = !block_read(rare->reader, entry, DWELL_DECODE_ALL);
    if (!rare->is_damaged) {
        set_up_block(walk, entry);
        rare->visitor->loop(walk);
        count_hooks(walk, entry);
    }
    if (rare->is_damaged) {
        trace_add_problem(walk->trace, "%s has a damaged block at byte %" G_GUINT64_FORMAT,
                          entry->file ? entry->file : walk->thread->process->file, entry->offset);
        close_stretch(walk, 0);
    }
}

bool walk_advance(struct walk *walk)
{
    struct walk_rare *rare = walk->rare;
    bool is_thread_end;

    if (rare->next_block < rare->end_block) {
        rare->reader = block_reader_take(walk->trace);
        walk_block(walk, rare->next_block++);
        block_reader_return(walk->trace, g_steal_pointer(&rare->reader));
    }
    if (rare->next_block < rare->end_block && !rare->is_late)
        return true;
    is_thread_end = rare->next_block == walk->thread->blocks->len && !rare->is_late;
    close_stretch(walk, is_thread_end ? CALL_ENDED | CALL_UNFINISHED : 0);
    rare->next_block = rare->end_block;
    return false;
}

/* How many blocks end before `time_ns`. */
static guint count_blocks_before(const struct thread *thread, int64_t time_ns)
{
    guint count = 0;

    for (guint end = thread->blocks->len; count < end;) {
        guint middle = count + (end - count) / 2;

        if (g_array_index(thread->blocks, struct block_entry, middle).span.end_ns < time_ns)
            count = middle + 1;
        else
            end = middle;
    }
    return count;
}

struct span walk_find_blocks(const struct query *query, const struct thread *thread, guint *first,
                             guint *end)
{
    struct span range = {MAX(query->range.start_ns, thread->process->kept_from_ns),
                         query->range.end_ns ? query->range.end_ns : INT64_MAX};

    *first = count_blocks_before(thread, range.start_ns);
    *end = MIN(count_blocks_before(thread, range.end_ns) + 1, thread->blocks->len);
    if (range.end_ns <= MAX(range.start_ns, thread->span.start_ns))
        *end = *first;
    return range;
}

void walk_start_blocks(struct walk *walk, const struct thread *thread, guint first, guint end)
{
    struct walk_rare *rare = walk->rare;
    guint first_in_range, end_in_range;

    close_stretch(walk, 0);
    walk->thread = thread;
    rare->range = walk_find_blocks(walk->query, thread, &first_in_range, &end_in_range);
    rare->next_block = MAX(first, first_in_range);
    rare->end_block = MIN(end, end_in_range);
    rare->is_late = false;
    rare->sums = (struct stretch_sums){0};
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
        uint32_t id = registry_find_function(trace, reader->known_functions, thread->process,
                                             &g_array_index(frames, struct dwell_frame, i).origin);

        g_array_append_val(functions, id);
    }
    block_reader_return(trace, reader);
    return functions;
}

#include "drain/slow_calls.h"

#include "common/format/call_counts.h"
#include "filter/recording_mode.h"
#include "process/settings.h"

#include <string.h>

/* A fiber may never be resumed, so the oldest calls beyond this are forgotten. */
enum { SUSPENDED_CALLS_MAX = 4096 };

struct watched_call {
    const struct snapshot_rule *rule;
    uint64_t address, start_ns;
    /* The watch's program_ticks less the call's time so far. While it is suspended, that time. */
    uint64_t ticks;
    uint64_t context; /* Of a suspended call. */
    uint32_t epoch, depth;
};

struct scan {
    struct call_watch *watch;
    const struct dwell_encoder *encoder;
    const struct snapshot_rule **rules; /* By origin. */
    uint64_t reported_ns;               /* Calls that had ended by then have been seen before. */
    uint64_t now_ticks;
    uint32_t depth;
};

static PER_PROCESS struct {
    struct os_lock lock;
    struct slow_calls calls;
    _Atomic bool has_stopped; /* Any recent value will do. */
} found;

bool slow_calls_are_wanted(void)
{
    return snapshot_rules_exist() &&
           !atomic_load_explicit(&found.has_stopped, memory_order_relaxed);
}

void slow_calls_stop(void)
{
    atomic_store_explicit(&found.has_stopped, true, memory_order_relaxed);
}

static struct slow_calls read_found(bool clears)
{
    struct slow_calls calls;

    os_lock(&found.lock);
    calls = found.calls;
    if (clears)
        found.calls = (struct slow_calls){0};
    os_unlock(&found.lock);
    return calls;
}

struct slow_calls slow_calls_peek(void)
{
    return read_found(false);
}

struct slow_calls slow_calls_take(void)
{
    return read_found(true);
}

static void report(struct dwell_slow_call call, const struct snapshot_rule *rule)
{
    struct slow_calls *calls = &found.calls;

    os_lock(&found.lock);
    if (!calls->rule)
        *calls = (struct slow_calls){.first_start_ns = UINT64_MAX, .first_end_ns = UINT64_MAX};
    if (call.duration_ns > calls->longest.duration_ns) {
        calls->longest = call;
        calls->rule = rule;
    }
    calls->first_start_ns = MIN(calls->first_start_ns, call.start_ns);
    calls->first_end_ns = MIN(calls->first_end_ns, call.end_ns);
    calls->last_end_ns = MAX(calls->last_end_ns, call.end_ns);
    os_unlock(&found.lock);
}

static struct watched_call *end_of(const struct dwell_buffer *calls)
{
    return (struct watched_call *)calls->data + calls->bytes / sizeof(struct watched_call);
}

static void remove_call(struct dwell_buffer *calls, struct watched_call *call)
{
    memmove(call, call + 1, (size_t)(end_of(calls) - call - 1) * sizeof *call);
    calls->bytes -= sizeof *call;
}

/* Takes off the innermost open call, if its frame is gone. Its `ticks` become its time so far. */
static bool pop_left_call(struct scan *scan, struct watched_call *call)
{
    struct dwell_buffer *open = &scan->watch->open;

    if (open->bytes == 0 || end_of(open)[-1].depth <= scan->depth)
        return false;
    *call = end_of(open)[-1];
    call->ticks = scan->watch->program_ticks - call->ticks;
    open->bytes -= sizeof *call;
    return true;
}

static void end_calls(struct scan *scan)
{
    uint64_t now_ns = scan->now_ticks * DWELL_TICK_NS;

    for (struct watched_call call; pop_left_call(scan, &call);) {
        if (call.ticks * DWELL_TICK_NS <= call.rule->limit_ns || now_ns <= scan->reported_ns)
            continue;
        report((struct dwell_slow_call){call.start_ns, now_ns, call.ticks * DWELL_TICK_NS,
                                        call.address, call.epoch, scan->encoder->block.tid},
               call.rule);
        scan->watch->reported_ns = now_ns;
    }
}

static void suspend_calls(struct scan *scan, uint64_t context)
{
    struct dwell_buffer *suspended = &scan->watch->suspended;

    for (struct watched_call call; pop_left_call(scan, &call);) {
        if (suspended->bytes == SUSPENDED_CALLS_MAX * sizeof call)
            remove_call(suspended, suspended->data);
        call.context = context;
        dwell_buffer_append(suspended, &call, sizeof call);
    }
}

static void open_call(struct scan *scan, struct watched_call call)
{
    call.ticks = scan->watch->program_ticks - call.ticks;
    call.depth = scan->depth;
    dwell_buffer_append(&scan->watch->open, &call, sizeof call);
}

static const struct dwell_origin *origin_at(const struct scan *scan, uint64_t number)
{
    return (const struct dwell_origin *)scan->encoder->origins.data + number;
}

/* Calls are suspended innermost first and reopened outermost first, so the latest match is it. */
static void reopen(struct scan *scan, uint64_t context, uint64_t origin)
{
    struct dwell_buffer *suspended = &scan->watch->suspended;

    scan->depth++;
    for (size_t i = suspended->bytes / sizeof(struct watched_call);
         scan->rules[origin] && i-- > 0;) {
        struct watched_call *call = (struct watched_call *)suspended->data + i;

        if (call->context == context && call->address == origin_at(scan, origin)->address) {
            open_call(scan, *call);
            remove_call(suspended, call);
            return;
        }
    }
}

static void enter(struct scan *scan, uint64_t origin)
{
    scan->depth++;
    if (scan->rules[origin])
        open_call(scan, (struct watched_call){.rule = scan->rules[origin],
                                              .address = origin_at(scan, origin)->address,
                                              .start_ns = scan->now_ticks * DWELL_TICK_NS,
                                              .epoch = origin_at(scan, origin)->epoch});
}

static void take_rare_op(struct scan *scan, uint32_t op, struct cursor *args)
{
    struct dwell_arguments arguments;

    dwell_take_arguments(op, args, &arguments);
    if (op == DWELL_OP_ENTER_WIDE) {
        enter(scan, arguments.values[0]);
    } else if (op == DWELL_OP_ABANDON) {
        scan->depth -= (uint32_t)arguments.values[0];
        end_calls(scan);
    } else if (op == DWELL_OP_SUSPEND) {
        scan->depth -= (uint32_t)arguments.values[1];
        suspend_calls(scan, arguments.values[0]);
    } else if (op == DWELL_OP_REOPEN) {
        reopen(scan, arguments.values[0], arguments.values[1]);
    }
}

static void pass_gap(struct scan *scan, const struct dwell_gap *gap)
{
    scan->now_ticks += gap->ticks;
    scan->watch->program_ticks += dwell_gap_program_ticks(gap);
}

static void take_steps(struct scan *scan)
{
    const struct dwell_encoder *encoder = scan->encoder;
    const struct dwell_buffer *arguments = &encoder->streams[DWELL_STREAM_ARGS];
    const uint16_t *ops = encoder->streams[DWELL_STREAM_OPS].data;
    const uint8_t *ticks = encoder->streams[DWELL_STREAM_TICKS].data;
    const struct dwell_gap *gap = encoder->gaps.data;
    struct cursor args = cursor_over(arguments->data, arguments->bytes);

    for (uint32_t step = 0; step < encoder->block.steps; step++) {
        if (ticks[step] < DWELL_TICKS_UNTIMED)
            pass_gap(scan, &(struct dwell_gap){.ticks = ticks[step]});
        else if (ticks[step] == DWELL_TICKS_GAP)
            pass_gap(scan, gap++);
        if (ops[step] >= DWELL_OP_ENTER) {
            enter(scan, ops[step] - DWELL_OP_ENTER);
        } else if (ops[step] != DWELL_OP_EXIT) {
            take_rare_op(scan, ops[step], &args);
        } else {
            scan->depth--;
            if (scan->watch->open.bytes > 0 && end_of(&scan->watch->open)[-1].depth > scan->depth)
                end_calls(scan);
        }
    }
    if (encoder->gap_is_open)
        pass_gap(scan, gap);
}

/* Returns whether a rule applies to any origin. */
static bool find_rules(struct scan *scan, size_t origins)
{
    struct module *module = NULL;
    bool has_any = false;

    for (size_t i = 0; i < origins; i++) {
        const struct dwell_origin *origin = origin_at(scan, i);

        if (origin->address < DWELL_REGION_LIMIT) {
            scan->rules[i] = snapshot_rule_of_region((uint32_t)origin->address);
            module = NULL;
        } else {
            if (!module || !module_covers(module, origin->address) ||
                origin->epoch != origin[-1].epoch)
                module = modules_find(origin->address, origin->epoch);
            /* A module can have events although it was not known to have hooks. */
            if (module && !origin->is_unwound)
                snapshot_rules_prepare(module);
            scan->rules[i] = snapshot_rule_of_function(module, origin->address);
        }
        has_any |= scan->rules[i] != NULL;
    }
    return has_any;
}

static void scan_steps(struct call_watch *watch, const struct dwell_encoder *encoder,
                       struct dwell_buffer *scratch)
{
    size_t origins = encoder->origins.bytes / sizeof(struct dwell_origin);
    struct scan scan = {.watch = watch,
                        .encoder = encoder,
                        .reported_ns = watch->reported_ns,
                        .now_ticks = encoder->block.start_ns / DWELL_TICK_NS,
                        .depth = encoder->block.start_depth};

    if (encoder->failed || !dwell_buffer_reserve(scratch, (origins + 1) * sizeof(void *)))
        return;
    scan.rules = scratch->data;
    if (find_rules(&scan, origins) || watch->open.bytes > 0)
        take_steps(&scan);
}

static struct call_watch *watch_of(struct thread *thread)
{
    struct call_watch *watch = &thread->encoding.watch;

    if (watch->serial != thread->serial) {
        watch->serial = thread->serial;
        watch->open.bytes = watch->suspended.bytes = watch->seen_slots = 0;
    }
    return watch;
}

/* The start of the oldest call that has not ended, or else `now_ns`. */
static uint64_t oldest_start_ns(const struct call_watch *watch, uint64_t now_ns)
{
    const struct dwell_buffer *const lists[] = {&watch->open, &watch->suspended};

    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        const struct watched_call *calls = lists[i]->data;

        for (size_t k = 0; k < lists[i]->bytes / sizeof *calls; k++)
            now_ns = MIN(now_ns, calls[k].start_ns);
    }
    return now_ns;
}

static void settle_until(struct call_watch *watch, uint64_t ns)
{
    /* Follows report(). Pairs with the load in snapshots.c, which reads the reports after it. */
    if (ns > atomic_load(&watch->settled_ns))
        atomic_store(&watch->settled_ns, ns);
}

void slow_calls_scan_block(struct thread *thread, const struct dwell_encoder *encoder,
                           struct dwell_buffer *scratch)
{
    struct call_watch *watch = watch_of(thread);

    scan_steps(watch, encoder, scratch);
    settle_until(watch, oldest_start_ns(watch, encoder->track->now * DWELL_TICK_NS));
}

static bool has_events(const struct dwell_chunk *chunk, uint32_t slots)
{
    for (uint32_t i = 0; i < slots; i++) {
        /* A hook may be filling the slot. Either value will do. */
        if ((__atomic_load_n(&chunk->slots[i].what, __ATOMIC_RELAXED) & DWELL_SLOT_KIND_MASK) !=
            DWELL_SLOT_NOTE)
            return true;
    }
    return false;
}

/* Takes only what the thread no longer writes: a slot that is still to be filled stays empty. */
static void copy_chunk(struct dwell_chunk *copy, const struct dwell_chunk *chunk, uint32_t slots)
{
    copy->header =
        (struct dwell_chunk_header){.number = chunk->header.number, .tid = chunk->header.tid};
    for (uint32_t i = 0; i < slots; i++) {
        /* Pairs with the release in slot_store(). */
        uint64_t what = __atomic_load_n(&chunk->slots[i].what, __ATOMIC_ACQUIRE);

        copy->slots[i] = (struct dwell_slot){what, what ? chunk->slots[i].when : 0};
    }
}

/* Encodes the chunk on a track of its own and throws the steps away. Saving it would make a small
 * block for each look, and those would crowd out what --keep-last keeps. */
static void scan_copy(struct call_watch *watch, const struct dwell_chunk *chunk, uint32_t slots,
                      uint64_t now_ns)
{
    static PER_PROCESS struct {
        struct dwell_chunk *chunk;
        struct dwell_encoder encoder;
        struct dwell_track track;
        struct call_watch watch;
        struct dwell_buffer scratch;
    } copy;
    uint64_t oldest_ns;

    if (!copy.chunk && !(copy.chunk = os_map(sizeof *copy.chunk)))
        return;
    copy_chunk(copy.chunk, chunk, slots);
    dwell_track_reset(&copy.track);
    copy.track.began_midway = true;
    copy.watch.open.bytes = copy.watch.suspended.bytes = 0;
    copy.watch.reported_ns = watch->reported_ns;
    dwell_encoder_begin(&copy.encoder, &copy.track, recording_has_sites() ? DWELL_BLOCK_SITES : 0);
    dwell_encoder_add(&copy.encoder, &copy.chunk->header, copy.chunk->slots, slots);
    scan_steps(&copy.watch, &copy.encoder, &copy.scratch);
    oldest_ns = oldest_start_ns(&copy.watch, now_ns);
    watch->reported_ns = copy.watch.reported_ns;
    watch->was_settled = oldest_ns == now_ns;
    watch->seen_chunk = chunk->header.number;
    /* The last slot may be the exit of a slow call that a hook has yet to fill in. */
    watch->seen_slots = copy.encoder.holes.bytes == 0 ? slots : 0;
    settle_until(watch, oldest_ns);
}

bool slow_calls_scan_open_chunk(struct thread *thread, const struct dwell_chunk *chunk,
                                uint32_t slots, uint64_t now_ns)
{
    struct call_watch *watch = watch_of(thread);

    if (watch->open.bytes + watch->suspended.bytes > 0)
        return !has_events(chunk, slots);
    if (slots > 0 && (chunk->header.number != watch->seen_chunk || slots != watch->seen_slots))
        scan_copy(watch, chunk, slots, now_ns);
    else if (slots == 0 || watch->was_settled)
        settle_until(watch, now_ns);
    return true;
}

#include "trace/walk_step.h"

#include "trace/event_curve.h"
#include "trace/walk_batch.h"
#include "trace/walk_stack.h"
#include "trace/walk_state.h"
#include "trace/walk_values.h"

/* At most this much of a gap goes through a function's carry, so that shifting by the fraction bits
 * cannot overflow. */
#define CARRIED_NS_MAX INT64_C(1000000000000)

/* Cuts a gap down to `total_ns`. The order of its parts is unknown, so all shrink in proportion. */
static struct gap shorten(struct gap gap, int64_t total_ns)
{
    int64_t left_ns = total_ns;

    for (size_t i = 0; i < DWELL_GAP_PARTS && total_ns < gap.total_ns; i++) {
        double share = (double)gap.parts_ns[i] / (double)gap.total_ns;

        gap.parts_ns[i] = MIN((int64_t)(share * (double)total_ns), left_ns);
        left_ns -= gap.parts_ns[i];
    }
    gap.total_ns = total_ns;
    return gap;
}

/* The error of a wait that ends now. The thread may have waited for another thread, whose hooks
 * made the wait longer. The error is the cost of the other threads' hooks during the wait. */
static int64_t wait_error_ns(const struct walk *walk, int64_t gap_ns, int64_t wait_ns)
{
    const struct walk_cold *cold = walk->cold;

    if (wait_ns == 0 || walk->hook_error_ps == 0 || walk->trace->threads->len == 1)
        return 0;

    struct span gap = {walk->now_ns - gap_ns, walk->now_ns};
    double rate =
        event_curve_count(walk->trace->event_curve, gap) / (double)gap_ns - cold->event_rate;
    /* Parallel threads can run more hooks together than fit into one wait. */
    double hooks = (double)wait_ns * CLAMP(rate, 0, 1000.0 / MAX(cold->hook_cost_ps, 1000));

    return (int64_t)(hooks * (double)(cold->hook_cost_ps + walk->hook_error_ps) / 1000);
}

/* Time spent preempted grows with CPU time, so it gets the relative error that CPU time has had in
 * this block. */
static int64_t runnable_error_ns(const struct walk *walk, int64_t cpu_ns, int64_t runnable_ns)
{
    struct duration block = duration_between(walk->cold->clock_at_block, walk->clock);
    double relative =
        (double)block.cpu_error_ps / 1000 / (double)MAX(duration_cpu_ns(block) + cpu_ns, 1);

    return (int64_t)((double)runnable_ns * MIN(relative, 1));
}

/* Charges a step to the innermost timed call, less what the untimed steps before it have accounted
 * for. The untimed calls above that call get only their estimates, so their `entered` moves along
 * with the clock. */
static void charge(struct walk *walk, int64_t cpu_ns, struct duration wait, int64_t cost)
{
    int64_t carried_ns = MIN(cpu_ns, CARRIED_NS_MAX);
    struct duration direct = wait, before = walk->clock;
    struct call *payer = walk->top;

    direct.wall_ns += cpu_ns - carried_ns;
    while (payer->flags & CALL_ESTIMATED)
        payer--;
    walk_charge(walk, payer, (carried_ns << WALK_FRACTION_BITS) - cost - walk->untimed_spent);
    walk->untimed_spent = 0;
    duration_add(&payer->self, direct);
    duration_add(&walk->clock, direct);
    while (payer++ != walk->top)
        duration_add(&payer->entered, duration_between(before, walk->clock));
}

void walk_show_wait(struct walk *walk, int64_t since_ns, struct duration wait)
{
    struct walk_cold *cold = walk->cold;

    if (walk_is_outside(walk, walk->top))
        return;
    cold->sums.under.runnable_ns += cold->step_preempted_ns;
    if (cold->visitor->waited)
        cold->visitor->waited(walk, since_ns, wait);
}

/* Advances the clocks by a gap. `cost` is that of the hook which ends the step. */
static void pass(struct walk *walk, struct gap gap, int64_t cost)
{
    const int64_t *parts_ns = gap.parts_ns;
    int64_t runnable_ns = parts_ns[DWELL_GAP_RUNNABLE] + parts_ns[DWELL_GAP_WAKEUP];
    int64_t wait_ns = parts_ns[DWELL_GAP_WAIT] + runnable_ns;
    int64_t tracer_wait_ns = parts_ns[DWELL_GAP_TRACER_WAIT] + parts_ns[DWELL_GAP_TRACER_RUNNABLE];
    int64_t cpu_ns = gap.total_ns - wait_ns - tracer_wait_ns - parts_ns[DWELL_GAP_PAUSED];
    struct walk_cold *cold = walk->cold;

    if (walk->query->raw) {
        wait_ns += tracer_wait_ns;
        runnable_ns += parts_ns[DWELL_GAP_TRACER_RUNNABLE];
    } else {
        cpu_ns -= parts_ns[DWELL_GAP_TRACER];
    }
    walk->now_ns += gap.total_ns;
    cold->paused_ns += parts_ns[DWELL_GAP_PAUSED];
    if (walk->thread->process->facts.clock == DWELL_CLOCK_NONE) {
        walk->untimed_spent = 0;
        return;
    }
    if (cold->phase == WALK_SHOWN)
        cold->sums.runnable_ns +=
            parts_ns[DWELL_GAP_RUNNABLE] + parts_ns[DWELL_GAP_TRACER_RUNNABLE];

    struct duration wait = {
        .wall_ns = wait_ns,
        .wait_ns = wait_ns,
        .wait_error_ns = wait_error_ns(walk, gap.total_ns,
                                       parts_ns[DWELL_GAP_WAIT] + parts_ns[DWELL_GAP_WAKEUP]) +
                         runnable_error_ns(walk, cpu_ns, parts_ns[DWELL_GAP_RUNNABLE]),
        .runnable_ns = runnable_ns};

    charge(walk, cpu_ns, wait, cost);
    cold->step_preempted_ns = parts_ns[DWELL_GAP_RUNNABLE];
    if (wait_ns > 0 && cold->phase == WALK_SHOWN)
        walk_show_wait(walk, walk->now_ns - gap.total_ns, wait);
}

/* A wait is sampled only once, so a range that begins within it needs the sample from before. */
static void enter_range(struct walk *walk)
{
    struct walk_cold *cold = walk->cold;
    bool is_in_sampled_wait = cold->hidden_wait && cold->hidden_wait_ns == walk->now_ns;

    walk->now_ns = MAX(walk->now_ns, cold->range.start_ns);
    walk_begin_showing(walk);
    if (is_in_sampled_wait && walk->top != walk->stack)
        cold->visitor->sample(walk, cold->hidden_wait);
}

/* Passes the part of the gap that lies within the query's range. Returns false if the range ends
 * first. */
static bool pass_within_range(struct walk *walk, struct gap gap, int64_t cost)
{
    struct walk_cold *cold = walk->cold;
    int64_t end_ns = walk->now_ns + gap.total_ns;

    if (cold->phase == WALK_HIDDEN && end_ns >= cold->range.start_ns)
        enter_range(walk);
    cold->is_past_range = end_ns >= cold->range.end_ns;
    if (cold->is_past_range)
        end_ns = MAX(cold->range.end_ns, walk->now_ns);
    pass(walk, shorten(gap, end_ns - walk->now_ns), cost);
    return !cold->is_past_range;
}

static void enter(struct walk *walk, uint64_t number, uint32_t flags)
{
    if (number >= walk->origin_count) {
        walk->cold->is_damaged = true;
        return;
    }
    if (flags & CALL_NEW)
        flags |= walk_begin_spot_check(walk, &walk->origins[number]);
    walk_push_checked(walk, walk->origins[number], flags);
}

static void take_sample(struct walk *walk, enum dwell_extension kind, struct cursor in)
{
    struct walk_cold *cold = walk->cold;

    if (!cold->visitor->sample)
        return;
    if (kind == DWELL_EXTENSION_FRAMES) {
        cold->is_damaged |= !dwell_decode_frames(in, &cold->sample);
        return;
    }
    cold->is_damaged |= !dwell_decode_sample(in, &cold->sample);
    if (!cold->is_damaged && cold->phase == WALK_SHOWN && walk->top != walk->stack)
        cold->visitor->sample(walk, &cold->sample);
    if (cold->phase == WALK_HIDDEN && cold->sample.kind == DWELL_SAMPLE_BLOCKED) {
        g_free(cold->hidden_wait);
        cold->hidden_wait = g_memdup2(&cold->sample, sizeof cold->sample);
        cold->hidden_wait_ns = walk->now_ns;
    }
    cold->sample.frame_count = 0;
}

static void take_unsplit_wait(struct walk *walk, struct cursor in)
{
    uint64_t ticks = cursor_varint(&in);
    int64_t *sum_ns = &walk->cold->sums.unsplit_ns;
    /* The limit keeps the sum from overflowing, whatever the trace holds. */
    int64_t room_ns = walk->thread->span.end_ns - walk->thread->span.start_ns - *sum_ns;

    if (walk->cold->phase == WALK_SHOWN && room_ns > 0)
        *sum_ns += (int64_t)MIN(ticks, (uint64_t)room_ns / DWELL_TICK_NS) * DWELL_TICK_NS;
}

static void take_lock(struct walk *walk, struct cursor in)
{
    struct dwell_lock_event event;

    if (!walk->cold->visitor->lock)
        return;
    if (!dwell_decode_lock(in, &event))
        walk->cold->is_damaged = true;
    else if (event.op < DWELL_LOCK_OPS)
        walk->cold->visitor->lock(walk, &event, walk_shows_instant(walk));
}

static void take_extension(struct walk *walk, struct cursor *args)
{
    char bytes[1 << DWELL_EXTENSION_SHIFT];
    uint64_t first = cursor_varint(args), kind = first >> DWELL_EXTENSION_SHIFT;
    size_t length = first % sizeof bytes;

    if (!cursor_copy(args, bytes, length))
        return;
    bytes[length] = '\0';
    if (kind == DWELL_EXTENSION_BATCH)
        walk_take_batch(walk, cursor_over(bytes, length));
    else if (kind == DWELL_EXTENSION_FRAMES || kind == DWELL_EXTENSION_SAMPLE)
        take_sample(walk, kind, cursor_over(bytes, length));
    else if (kind == DWELL_EXTENSION_UNSPLIT_WAIT)
        take_unsplit_wait(walk, cursor_over(bytes, length));
    else if (kind == DWELL_EXTENSION_VALUE && walk->cold->has_values)
        walk_values_take(walk, cursor_over(bytes, length));
    else if (kind == DWELL_EXTENSION_LOCK)
        take_lock(walk, cursor_over(bytes, length));
    else if (kind == DWELL_EXTENSION_MARK && walk->cold->visitor->mark && walk_shows_instant(walk))
        walk->cold->visitor->mark(walk, bytes);
}

static void take_ticks(struct walk *walk, struct cursor *args)
{
    uint64_t user = cursor_varint(args) & UINT32_MAX;
    uint64_t system = cursor_varint(args) & UINT32_MAX;
    struct call *call = walk_owning_call(walk);

    if (walk->cold->visitor->ticked && call != walk->stack && !(call->flags & CALL_VISIBILITY))
        walk->cold->visitor->ticked(walk, call, user, system);
}

static void take_op(struct walk *walk, uint32_t op, uint32_t entry_flags)
{
    struct cursor *args = &walk->cold->reader->block.args;

    if (dwell_op_is_event(op))
        walk_charge_error(walk, walk->top);
    switch (op) {
    case DWELL_OP_EXIT:
        walk_charge_estimate(walk, walk->top);
        walk_pop_checked(walk, 1, CALL_ENDED);
        break;
    case DWELL_OP_NOTHING:
        break;
    case DWELL_OP_ABANDON:
        walk_pop_checked(walk, cursor_varint(args), CALL_ENDED | CALL_ABANDONED);
        break;
    case DWELL_OP_SUSPEND:
        walk->context = cursor_varint(args);
        walk_pop_checked(walk, cursor_varint(args), CALL_SUSPENDED);
        break;
    case DWELL_OP_REOPEN:
        walk->context = cursor_varint(args);
        enter(walk, cursor_varint(args), walk->context ? CALL_RESUMED : 0);
        break;
    case DWELL_OP_EXTENSION:
        take_extension(walk, args);
        break;
    case DWELL_OP_KERNEL_TICKS:
        take_ticks(walk, args);
        break;
    case DWELL_OP_ENTER_WIDE:
        enter(walk, cursor_varint(args), entry_flags);
        break;
    default:
        enter(walk, op - DWELL_OP_ENTER, entry_flags);
    }
    if (walk->cold->has_values && dwell_op_is_event(op))
        walk_values_pass_event(walk, op != DWELL_OP_EXIT);
}

bool walk_slow_step(struct walk *walk)
{
    struct walk_cold *cold = walk->cold;
    uint32_t op, ticks;

    if (walk->op == walk->ops_end)
        return false;
    op = *walk->op++;
    ticks = *walk->ticks++;
    if (ticks == DWELL_TICKS_UNTIMED) {
        walk->untimed_spent += dwell_op_is_event(op) ? walk->untimed_cost : 0;
        take_op(walk, op, CALL_NEW | walk->untimed_flags);
    } else {
        struct gap gap =
            ticks == DWELL_TICKS_GAP
                ? dwell_decode_gap(&cold->reader->block, cold->block_end_ns - walk->now_ns)
                : (struct gap){.total_ns = (int64_t)ticks * DWELL_TICK_NS};

        int64_t cost = dwell_op_is_event(op) ? walk->accounts[walk->top->function].step_cost : 0;

        if (!pass_within_range(walk, gap, cost))
            return false;
        take_op(walk, op, CALL_NEW);
    }
    cold->is_damaged |= cold->reader->block.gaps.failed || cold->reader->block.args.failed;
    return !cold->is_damaged;
}

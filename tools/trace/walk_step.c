/* The steps that the walker's loop leaves alone: long gaps, edges of the range, and rare ops. */
#include "trace/event_curve.h"
#include "trace/walk_parts.h"

/* Only this much of a gap goes through a function's credit, so that the fraction bits fit. */
#define CREDITED_NS_MAX INT64_C(1000000000000)

/* Where within a gap its parts lie is not known, so a piece of it has its share of each. */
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

/* A wait that ends now may have been for another thread, which its hooks held up. */
static int64_t wait_error_ns(const struct walk *walk, int64_t gap_ns, int64_t wait_ns)
{
    const struct walk_rare *rare = walk->rare;

    if (wait_ns == 0 || walk->hook_error_ps == 0 || walk->trace->threads->len == 1)
        return 0;

    struct span gap = {walk->now_ns - gap_ns, walk->now_ns};
    double rate =
        event_curve_count(walk->trace->event_curve, gap) / (double)gap_ns - rare->event_rate;
    /* Threads side by side have more hooks than can fit in one wait. */
    double hooks = (double)wait_ns * CLAMP(rate, 0, 1000.0 / MAX(rare->hook_cost_ps, 1000));

    return (int64_t)(hooks * (double)(rare->hook_cost_ps + walk->hook_error_ps) / 1000);
}

/* Preemption stretches CPU time, so it has the relative error that CPU time has had in this block.
 */
static int64_t runnable_error_ns(const struct walk *walk, int64_t cpu_ns, int64_t runnable_ns)
{
    struct duration block = duration_between(walk->rare->clock_at_block, walk->clock);
    double relative =
        (double)block.cpu_error_ps / 1000 / (double)MAX(duration_cpu_ns(block) + cpu_ns, 1);

    return (int64_t)((double)runnable_ns * MIN(relative, 1));
}

/* Calls that were not timed get their estimates, and the timed call below them gets the rest. */
static void charge(struct walk *walk, int64_t cpu_ns, struct duration wait, int64_t cost)
{
    int64_t credited_ns = MIN(cpu_ns, CREDITED_NS_MAX);
    struct duration direct = wait, before = walk->clock;
    struct call *payer = walk->top;

    direct.wall_ns += cpu_ns - credited_ns;
    while (payer->flags & CALL_ESTIMATED)
        payer--;
    walk_charge(walk, payer, (credited_ns << WALK_FRACTION_BITS) - cost - walk->untimed_spent);
    walk->untimed_spent = 0;
    duration_add(&payer->self, direct);
    duration_add(&walk->clock, direct);
    while (payer++ != walk->top)
        duration_add(&payer->entered, duration_between(before, walk->clock));
}

static void pass(struct walk *walk, struct gap gap, int64_t cost)
{
    const int64_t *parts_ns = gap.parts_ns;
    int64_t wait_ns = parts_ns[DWELL_GAP_WAIT] + parts_ns[DWELL_GAP_RUNNABLE];
    int64_t tracer_wait_ns = parts_ns[DWELL_GAP_TRACER_WAIT] + parts_ns[DWELL_GAP_TRACER_RUNNABLE];
    int64_t cpu_ns = gap.total_ns - wait_ns - tracer_wait_ns - parts_ns[DWELL_GAP_PAUSED];
    struct walk_rare *rare = walk->rare;

    if (walk->query->raw)
        wait_ns += tracer_wait_ns;
    else
        cpu_ns -= parts_ns[DWELL_GAP_TRACER];
    walk->now_ns += gap.total_ns;
    rare->paused_ns += parts_ns[DWELL_GAP_PAUSED];
    if (walk->thread->process->facts.clock == DWELL_CLOCK_NONE) {
        walk->untimed_spent = 0;
        return;
    }
    if (!rare->is_early)
        rare->sums.runnable_ns +=
            parts_ns[DWELL_GAP_RUNNABLE] + parts_ns[DWELL_GAP_TRACER_RUNNABLE];

    int64_t error_ns = wait_error_ns(walk, gap.total_ns, parts_ns[DWELL_GAP_WAIT]) +
                       runnable_error_ns(walk, cpu_ns, parts_ns[DWELL_GAP_RUNNABLE]);

    charge(walk, cpu_ns,
           (struct duration){.wall_ns = wait_ns, .wait_ns = wait_ns, .wait_error_ns = error_ns},
           cost);
    if (wait_ns > 0 && rare->visitor->waited && !rare->is_early)
        rare->visitor->waited(walk, walk->now_ns - gap.total_ns, wait_ns);
}

/* Returns false if the range ends first. */
static bool pass_within_range(struct walk *walk, struct gap gap, int64_t cost)
{
    struct walk_rare *rare = walk->rare;
    int64_t end_ns = walk->now_ns + gap.total_ns;

    if (rare->is_early && end_ns >= rare->range.start_ns) {
        walk->now_ns = MAX(walk->now_ns, rare->range.start_ns);
        walk_begin_showing(walk);
    }
    rare->is_late = end_ns >= rare->range.end_ns;
    if (rare->is_late)
        end_ns = MAX(rare->range.end_ns, walk->now_ns);
    pass(walk, shorten(gap, end_ns - walk->now_ns), cost);
    return !rare->is_late;
}

static void enter(struct walk *walk, uint64_t number, uint32_t flags)
{
    if (number < walk->origin_count)
        walk_push_any(walk, walk->origins[number], flags);
    else
        walk->rare->is_damaged = true;
}

/* The call that what happens now belongs to, or the root. */
static struct call *owning_call(const struct walk *walk)
{
    struct call *call = walk->top;

    while ((call->flags & CALL_VISIBILITY) == VISIBILITY_FOLDED)
        call--;
    return call;
}

/* A mark is shown with the call that made it. Outside all calls, it has no function or module. */
static bool shows_mark(const struct walk *walk)
{
    const struct call *call = owning_call(walk);

    if (!walk->rare->visitor->mark || walk->rare->is_early)
        return false;
    if (call == walk->stack)
        return !walk->query->functions && !walk->query->modules;
    return (call->flags & CALL_VISIBILITY) == VISIBILITY_SHOWN;
}

static void take_extension(struct walk *walk, struct cursor *args)
{
    char bytes[(1 << DWELL_EXTENSION_SHIFT) + 1] = "";
    uint64_t first = cursor_varint(args);

    if (cursor_copy(args, bytes, first % (1 << DWELL_EXTENSION_SHIFT)) &&
        first >> DWELL_EXTENSION_SHIFT == DWELL_EXTENSION_MARK && shows_mark(walk))
        walk->rare->visitor->mark(walk, bytes);
}

static void take_samples(struct walk *walk, struct cursor *args)
{
    uint64_t user = cursor_varint(args) & UINT32_MAX;
    uint64_t system = cursor_varint(args) & UINT32_MAX;
    struct call *call = owning_call(walk);

    if (walk->rare->visitor->sampled && call != walk->stack && !(call->flags & CALL_VISIBILITY))
        walk->rare->visitor->sampled(walk, call, user, system);
}

static void take_op(struct walk *walk, uint32_t op, uint32_t entry_flags)
{
    struct cursor *args = &walk->rare->reader->block.args;

    if (dwell_op_is_event(op))
        walk_charge_error(walk, walk->top);
    switch (op) {
    case DWELL_OP_EXIT:
        walk_charge_estimate(walk, walk->top);
        walk_pop_frames(walk, 1, CALL_ENDED);
        break;
    case DWELL_OP_NOTHING:
        break;
    case DWELL_OP_ABANDON:
        walk_pop_frames(walk, cursor_varint(args), CALL_ENDED | CALL_ABANDONED);
        break;
    case DWELL_OP_SUSPEND:
        walk->context = cursor_varint(args);
        walk_pop_frames(walk, cursor_varint(args), CALL_SUSPENDED);
        break;
    case DWELL_OP_REOPEN:
        walk->context = cursor_varint(args);
        enter(walk, cursor_varint(args), walk->context ? CALL_RESUMED : 0);
        break;
    case DWELL_OP_MARK:
        take_extension(walk, args);
        break;
    case DWELL_OP_SAMPLES:
        take_samples(walk, args);
        break;
    case DWELL_OP_ENTER_WIDE:
        enter(walk, cursor_varint(args), entry_flags);
        break;
    default:
        enter(walk, op - DWELL_OP_ENTER, entry_flags);
    }
}

bool walk_rare_step(struct walk *walk)
{
    struct walk_rare *rare = walk->rare;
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
                ? dwell_decode_gap(&rare->reader->block, rare->block_end_ns - walk->now_ns)
                : (struct gap){.total_ns = (int64_t)ticks * DWELL_TICK_NS};

        int64_t cost = dwell_op_is_event(op) ? walk->accounts[walk->top->function].step_cost : 0;

        if (!pass_within_range(walk, gap, cost))
            return false;
        take_op(walk, op, CALL_NEW);
    }
    rare->is_damaged |= rare->reader->block.gaps.failed || rare->reader->block.args.failed;
    return !rare->is_damaged;
}

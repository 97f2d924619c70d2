#include "common/format/encode/waits.h"

#include "common/format/encode/steps.h"

enum {
    /* Below the shortest time that a thread can be off the CPU, with a margin for rounding. */
    WAIT_GAP_TICKS_MIN = 1500 / DWELL_TICK_NS,
    GAPS_PER_WAIT_MAX = 64,
    /* Being switched out and back in takes less CPU time than this, even on a crowded host. */
    SWITCH_TICKS_MAX = 500000 / DWELL_TICK_NS,
    /* How many steps are measured grows with the wait, so measuring costs only a small part of
     * it. */
    TICKS_PER_RECENT_STEP = 100 / DWELL_TICK_NS,
    RECENT_STEPS_MAX = 16384,
    RECENT_DEPTH_MAX = 64,
    TICK_PS = DWELL_TICK_NS * 1000,
};

struct usage {
    uint64_t all_ps, hooks_ps;
};

/* Goes through the steps of a block from last to first. */
struct history {
    const struct dwell_encoder *encoder;
    size_t step, gap;
};

static uint64_t running_ticks(const struct dwell_gap *gap)
{
    uint64_t ticks = gap->ticks;

    for (size_t i = 0; i < DWELL_GAP_PARTS; i++)
        ticks -= gap->parts[i] < ticks ? gap->parts[i] : ticks;
    return ticks;
}

static size_t gap_count(const struct dwell_encoder *encoder)
{
    return encoder->gaps.bytes / sizeof(struct dwell_gap);
}

static void add_usage(struct usage *sum, struct usage more)
{
    sum->all_ps += more.all_ps;
    sum->hooks_ps += more.hooks_ps;
}

/* Returns the op of the previous step, and sets `usage` to the CPU time that led up to it. */
static uint32_t step_back(struct history *history, struct usage *usage)
{
    const struct dwell_encoder *encoder = history->encoder;
    const struct dwell_gap *gaps = encoder->gaps.data;
    uint32_t op = ((const uint16_t *)encoder->streams[DWELL_STREAM_OPS].data)[--history->step];
    uint64_t ticks = ((const uint8_t *)encoder->streams[DWELL_STREAM_TICKS].data)[history->step];

    if (ticks == DWELL_TICKS_UNTIMED) {
        *usage = (struct usage){0, encoder->block.cost.untimed_ps};
        return op;
    }
    if (ticks == DWELL_TICKS_GAP)
        ticks = running_ticks(&gaps[--history->gap]);
    *usage =
        (struct usage){ticks * TICK_PS, dwell_op_is_event(op) ? encoder->block.cost.timed_ps : 0};
    return op;
}

/* Measures up to `steps` steps before a gap. Returns the CPU time of the function that the gap is
 * in, and adds that of all functions to `all`. */
static struct usage measure(const struct dwell_encoder *encoder, size_t gap, size_t steps,
                            struct usage *all)
{
    struct history history = {encoder, encoder->block.steps,
                              gap_count(encoder) - encoder->gap_is_open};
    struct usage calls[RECENT_DEPTH_MAX], own = {0}, step;
    uint32_t own_op = 0, depth = 0;

    while (history.gap > gap && history.step > 0)
        step_back(&history, &step);
    calls[0] = (struct usage){0};
    /* Going backward, a call begins at its exit, and its function is known only at its entry. */
    for (; steps > 0 && history.step > 0; steps--) {
        uint32_t op = step_back(&history, &step);

        if (op == DWELL_OP_EXIT && depth + 1 < RECENT_DEPTH_MAX) {
            calls[++depth] = (struct usage){0};
        } else if (op >= DWELL_OP_ENTER) {
            if (depth == 0 && own_op == 0)
                own_op = op;
            if (op == own_op)
                add_usage(&own, calls[depth]);
            calls[depth] = (struct usage){0};
            depth -= depth > 0;
        } else if (op != DWELL_OP_NOTHING && op != DWELL_OP_EXTENSION &&
                   op != DWELL_OP_KERNEL_TICKS) {
            break;
        }
        add_usage(&calls[depth], step);
        add_usage(all, step);
    }
    return own_op ? own : calls[0];
}

static double share_of_hooks(struct usage used)
{
    if (used.hooks_ps >= used.all_ps)
        return used.hooks_ps > 0;
    return (double)used.hooks_ps / (double)used.all_ps;
}

/* The hooks' share of a preemption. It is 0 if the program ran for long in the gap, because the
 * thread was then almost surely preempted in the program. */
static uint64_t tracers_part(const struct dwell_encoder *encoder, size_t gap, uint64_t wait_ticks,
                             bool was_in_hook)
{
    uint64_t steps = wait_ticks / TICKS_PER_RECENT_STEP;
    struct usage all = {0};
    double share;

    if (running_ticks((const struct dwell_gap *)encoder->gaps.data + gap) > SWITCH_TICKS_MAX)
        return 0;
    share = share_of_hooks(
        measure(encoder, gap, steps < RECENT_STEPS_MAX ? steps : RECENT_STEPS_MAX, &all));
    if (was_in_hook && share_of_hooks(all) > share)
        share = share_of_hooks(all);
    return (uint64_t)(share * (double)wait_ticks);
}

static void add_runnable_wait(struct dwell_encoder *encoder, size_t gap, uint64_t ticks,
                              bool was_in_hook)
{
    uint64_t *parts = ((struct dwell_gap *)encoder->gaps.data)[gap].parts;
    uint64_t hooks_ticks;

    parts[DWELL_GAP_RUNNABLE] += ticks;
    hooks_ticks = tracers_part(encoder, gap, ticks, was_in_hook);
    parts[DWELL_GAP_RUNNABLE] -= hooks_ticks;
    parts[DWELL_GAP_TRACER_RUNNABLE] += hooks_ticks;
}

static void add_blocking_wait(struct dwell_gap *gap, uint64_t ticks, double wakeup_share)
{
    uint64_t wakeup_ticks = wakeup_share < 1 ? (uint64_t)(wakeup_share * (double)ticks) : ticks;

    gap->parts[DWELL_GAP_WAKEUP] += wakeup_ticks;
    gap->parts[DWELL_GAP_WAIT] += ticks - wakeup_ticks;
}

static void note_unsplit(struct dwell_encoder *encoder, uint64_t ticks)
{
    uint8_t bytes[DWELL_VARINT_BYTES_MAX];

    steps_add_before_gap(encoder, DWELL_OP_EXTENSION);
    steps_add_extension(encoder, DWELL_EXTENSION_UNSPLIT_WAIT, bytes,
                        (size_t)(dwell_put_varint(bytes, ticks) - bytes));
}

void waits_place(struct dwell_encoder *encoder, uint64_t ticks, enum dwell_wait_cause cause,
                 uint64_t wakeup_ticks)
{
    const uint64_t all_ticks = ticks;
    struct dwell_gap *gaps = encoder->gaps.data;
    size_t count = gap_count(encoder);

    for (int round = 0; ticks > 0 && round < GAPS_PER_WAIT_MAX; round++) {
        size_t longest = count;
        uint64_t room = WAIT_GAP_TICKS_MIN - 1;

        for (size_t i = encoder->unread_gap; i < count; i++) {
            uint64_t read = i == encoder->unread_gap ? encoder->read_ticks : 0;

            if (gaps[i].ticks > room && running_ticks(&gaps[i]) > room + read) {
                longest = i;
                room = running_ticks(&gaps[i]) - read;
            }
        }
        if (longest == count)
            break;
        room = room < ticks ? room : ticks;
        if (cause == DWELL_WAIT_PREEMPTED || cause == DWELL_WAIT_TURN_OVER)
            add_runnable_wait(encoder, longest, room, cause == DWELL_WAIT_TURN_OVER);
        else
            add_blocking_wait(&gaps[longest], room, (double)wakeup_ticks / (double)all_ticks);
        ticks -= room;
    }
    encoder->unread_gap = count - encoder->gap_is_open;
    encoder->read_ticks = encoder->gap_is_open ? running_ticks(&gaps[count - 1]) : 0;
    if (cause == DWELL_WAIT_UNSETTLED)
        note_unsplit(encoder, all_ticks - ticks);
}

#include "drain/throttle.h"

#include "os/os.h"
#include "record/verdicts.h"

#include <string.h>

enum {
    /* A function is throttled once this many calls took less than this on average, callees and
     * their hooks included, and is timed again if they come to take more. */
    PROOF_CALLS = 32,
    TINY_TOTAL_NS = 1500,
    /* Old samples fade, so that the estimate follows the program. */
    MEMORY_CALLS = 4096,
    /* A sampled step that took this long was interrupted, or is no tiny function's. */
    STEP_NS_MAX = 20000,
    FUNCTIONS = 1 << 16,
};

/* Direct-mapped: a function that loses its place is timed again. */
static struct knowledge {
    uint64_t address;
    int64_t self_ps;
    uint64_t total_ns;
    uint64_t calls;
} * known;
static struct os_lock lock;

struct open_call {
    uint32_t origin;
    int64_t self_ps;
    uint64_t start_ns;
};

static struct knowledge *find_place(uint64_t address)
{
    return &known[(address >> 4 ^ address >> 20) % FUNCTIONS];
}

struct throttle_sample throttle_mark(const struct dwell_encoder *encoder)
{
    return (struct throttle_sample){encoder->block.steps,
                                    encoder->gaps.bytes / sizeof(struct dwell_gap) -
                                        encoder->gap_is_open};
}

static void stop_throttling(uint64_t address)
{
    if (verdict_peek(address) == VERDICT_UNTIMED)
        verdict_set(address, VERDICT_TIMED);
}

static void learn_call(uint64_t address, int64_t self_ps, uint64_t total_ns)
{
    struct knowledge *function = find_place(address);

    if (address < DWELL_REGION_LIMIT)
        return;
    if (function->address != address) {
        stop_throttling(function->address);
        *function = (struct knowledge){.address = address};
    }
    function->self_ps += self_ps;
    function->total_ns += total_ns;
    if (++function->calls == MEMORY_CALLS)
        *function = (struct knowledge){address, function->self_ps / 2, function->total_ns / 2,
                                       MEMORY_CALLS / 2};
    if (function->calls % PROOF_CALLS != 0)
        return;
    if (function->total_ns >= function->calls * TINY_TOTAL_NS)
        stop_throttling(address);
    else if (verdict_peek(address) == VERDICT_TIMED)
        verdict_set(address, VERDICT_UNTIMED);
}

static uint64_t program_ns(const struct dwell_gap *gap)
{
    uint64_t other = gap->parts[DWELL_GAP_TRACER] + gap->parts[DWELL_GAP_TRACER_WAIT] +
                     gap->parts[DWELL_GAP_PAUSED];

    return (gap->ticks - MIN(other, gap->ticks)) * DWELL_TICK_NS;
}

/* Only calls that were timed all through count. So a call that outlasts its sample does not, and a
 * function that often does, such as the top of a recursion, can be throttled with its leaves: its
 * self time is still estimated from like calls. */
static void learn_steps(const struct dwell_encoder *encoder, struct throttle_sample sample,
                        struct open_call *stack)
{
    const uint16_t *ops = encoder->streams[DWELL_STREAM_OPS].data;
    const uint8_t *ticks = encoder->streams[DWELL_STREAM_TICKS].data;
    const struct dwell_gap *gap = (const struct dwell_gap *)encoder->gaps.data + sample.first_gap;
    const struct dwell_origin *origins = encoder->origins.data;
    struct open_call *top = stack;
    uint64_t now_ns = 0;

    for (size_t step = sample.first_step; step < encoder->block.steps; step++) {
        uint64_t passed_ns = ticks[step] == DWELL_TICKS_GAP ? program_ns(gap++)
                                                            : (uint64_t)ticks[step] * DWELL_TICK_NS;

        now_ns += passed_ns;
        top->self_ps += (int64_t)MIN(passed_ns, STEP_NS_MAX) * 1000 - encoder->block.cost.timed_ps;
        if (ticks[step] == DWELL_TICKS_UNTIMED ||
            (ops[step] != DWELL_OP_EXIT && ops[step] < DWELL_OP_ENTER)) {
            top = stack;
        } else if (ops[step] != DWELL_OP_EXIT) {
            *++top = (struct open_call){ops[step] - DWELL_OP_ENTER, 0, now_ns};
        } else if (top != stack) {
            learn_call(origins[top->origin].address, top->self_ps, now_ns - top->start_ns);
            top--;
        }
    }
}

/* Chunks that are mostly untimed have little to teach, and would cost the drain as much. */
static bool is_worth_learning(const struct dwell_encoder *encoder, size_t first_step)
{
    enum { PROBES = 16 };
    const uint8_t *ticks = encoder->streams[DWELL_STREAM_TICKS].data;
    size_t steps = encoder->block.steps - first_step;
    size_t timed = 0;

    for (size_t i = 0; i < PROBES && steps > 0; i++)
        timed += ticks[first_step + i * steps / PROBES] != DWELL_TICKS_UNTIMED;
    return timed > PROBES / 4;
}

void throttle_learn(const struct dwell_encoder *encoder, struct throttle_sample sample,
                    struct dwell_buffer *scratch)
{
    size_t steps = encoder->block.steps - sample.first_step;

    if (!is_worth_learning(encoder, sample.first_step) ||
        !dwell_buffer_reserve(scratch, (steps + 1) * sizeof(struct open_call)))
        return;
    memset(scratch->data, 0, sizeof(struct open_call));
    os_lock(&lock);
    if (known || (known = os_map(FUNCTIONS * sizeof *known)))
        learn_steps(encoder, sample, scratch->data);
    os_unlock(&lock);
}

void throttle_put_estimates(struct dwell_encoder *encoder)
{
    struct dwell_origin *origins = encoder->origins.data;

    os_lock(&lock);
    for (size_t i = 0; known && i < encoder->origins.bytes / sizeof *origins; i++) {
        const struct knowledge *function = find_place(origins[i].address);

        if (function->address == origins[i].address && function->calls > 0)
            origins[i].estimate_ps =
                MAX(function->self_ps, 0) / (int64_t)function->calls & INT32_MAX;
    }
    os_unlock(&lock);
}

void throttle_forget_lock(void)
{
    lock = (struct os_lock){0};
}

/* Averages the timed calls of each function, and throttles it through the filter cache. */
#include "drain/throttle.h"

#include "filter/cache.h"
#include "filter/snapshot_rules.h"

#include <string.h>

enum {
    /* After every DECISION_CALLS calls, a function is throttled if its calls average less than
     * TINY_TOTAL_NS, callees and their hooks included, and is timed again if they do not. */
    DECISION_CALLS = 32,
    TINY_TOTAL_NS = 1500,
    /* At this count the sums are halved, so that the estimate follows changes in the program. */
    HISTORY_CALLS = 4096,
    /* Steps are capped at this. A longer one was interrupted, or is not in a tiny function. */
    STEP_NS_MAX = 20000,
};

/* Direct-mapped, and guarded by `lock`. A function that is evicted is timed again. A forked child
 * inherits the filter cache, so it needs these estimates too. */
static INHERITED struct function_stats {
    uint64_t address;
    int64_t self_ps;
    uint64_t total_ns;
    uint64_t calls;
} * stats;
static PER_PROCESS struct os_lock lock;

struct open_call {
    uint64_t address;
    int64_t self_ps;
    uint64_t start_ns;
};

static struct function_stats *stats_entry(uint64_t address)
{
    return &stats[sample_index(address)];
}

static void stop_throttling(uint64_t address)
{
    if (filter_cache_peek(address) == ACTION_COUNT)
        filter_cache_set(address, ACTION_TIME);
}

static bool has_snapshot_rule(uint64_t address)
{
    return snapshot_rules_exist() &&
           snapshot_rule_of_function(modules_find(address, UINT32_MAX), address);
}

static void learn_call(uint64_t address, int64_t self_ps, uint64_t total_ns)
{
    struct function_stats *function = stats_entry(address);

    if (address < DWELL_REGION_LIMIT)
        return;
    if (function->address != address) {
        stop_throttling(function->address);
        *function = (struct function_stats){.address = address};
    }
    function->self_ps += self_ps;
    function->total_ns += total_ns;
    if (++function->calls == HISTORY_CALLS)
        *function = (struct function_stats){address, function->self_ps / 2, function->total_ns / 2,
                                            HISTORY_CALLS / 2};
    if (function->calls % DECISION_CALLS != 0)
        return;
    if (function->total_ns >= function->calls * TINY_TOTAL_NS)
        stop_throttling(address);
    else if (filter_cache_peek(address) == ACTION_TIME && !has_snapshot_rule(address))
        filter_cache_set(address, ACTION_COUNT);
}

/* A call counts only if it lies within the chunk and all its steps were timed. So a function whose
 * long calls outlast a chunk, such as a recursive one, can be throttled on the evidence of its
 * short calls. Its self time is still estimated from calls of the same function. */
static void learn_steps(struct sample sample, struct open_call *stack)
{
    struct open_call *top = stack;
    uint64_t now_ns = 0;

    while (sample_steps_left(&sample) > 0) {
        struct sample_step step = sample_take_step(&sample);

        now_ns += step.passed_ns;
        top->self_ps +=
            (int64_t)MIN(step.passed_ns, STEP_NS_MAX) * 1000 - sample.encoder->block.cost.timed_ps;
        if (!step.is_timed || (!step.is_exit && !step.entered)) {
            top = stack;
        } else if (step.entered) {
            *++top = (struct open_call){step.entered, 0, now_ns};
        } else if (top != stack) {
            learn_call(top->address, top->self_ps, now_ns - top->start_ns);
            top--;
        }
    }
}

/* Chunks that are mostly untimed have little to teach, and would cost the drain as much. */
static bool is_worth_learning(const struct dwell_encoder *encoder, size_t first_step)
{
    enum { LOOKS = 16 };
    const uint8_t *ticks = encoder->streams[DWELL_STREAM_TICKS].data;
    size_t steps = encoder->block.steps - first_step;
    size_t timed = 0;

    for (size_t i = 0; i < LOOKS && steps > 0; i++)
        timed += ticks[first_step + i * steps / LOOKS] != DWELL_TICKS_UNTIMED;
    return timed > LOOKS / 4;
}

void throttle_learn(struct sample sample, struct dwell_buffer *scratch)
{
    if (!is_worth_learning(sample.encoder, sample.next_step) ||
        !dwell_buffer_reserve(scratch, (sample_steps_left(&sample) + 1) * sizeof(struct open_call)))
        return;
    memset(scratch->data, 0, sizeof(struct open_call));
    os_lock(&lock);
    if (stats || (stats = os_map(SAMPLE_FUNCTIONS * sizeof *stats)))
        learn_steps(sample, scratch->data);
    os_unlock(&lock);
}

void throttle_put_estimates(struct dwell_encoder *encoder)
{
    struct dwell_origin *origins = encoder->origins.data;

    os_lock(&lock);
    for (size_t i = 0; stats && i < encoder->origins.bytes / sizeof *origins; i++) {
        const struct function_stats *function = stats_entry(origins[i].address);

        if (function->address == origins[i].address && function->calls > 0)
            origins[i].estimate_ps =
                MAX(function->self_ps, 0) / (int64_t)function->calls & INT32_MAX;
    }
    os_unlock(&lock);
}

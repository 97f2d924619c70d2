/* Compares each function's fenced and ordinary steps. */
#include "drain/overlap.h"

enum {
    /* The first steps after a change between fenced and ordinary hooks are slowed by mispredicted
     * branches, and are skipped. */
    SETTLING_STEPS = 24,
    /* Beside a longer step, the hooks hardly matter. */
    STEP_NS_MAX = 1000,
    STEPS_MIN = 8,
    /* At this count the sums are halved, so that the discount follows changes in the program. */
    HISTORY_STEPS = 4096,
    /* A discount is shrunk towards 0 unless its standard error is small beside this. */
    TYPICAL_DISCOUNT_NS = 4,
};

/* Statistical moments of the time that steps took, less the cost of their hook. */
struct moments {
    float count, sum, squares;
};

/* Direct-mapped, and guarded by `lock`. A forked child runs the same code, so it inherits the
 * table. */
static INHERITED struct function_stats {
    uint64_t address, caller;
    struct moments fenced, plain;
    float discount_ns;
} * stats;
static PER_PROCESS struct os_lock lock;

void overlap_begin(const struct dwell_encoder *encoder, struct overlap_sample *sample)
{
    const struct dwell_slot *frames = encoder->track->frames.data;

    sample->steps = sample_begin(encoder);
    sample->depth = MIN(encoder->track->depth, OVERLAP_FRAMES);
    sample->stack[0] = 0;
    for (size_t i = 1; i <= sample->depth; i++)
        sample->stack[i] =
            dwell_slot_address(frames[encoder->track->depth - sample->depth + i].what);
}

static void add_moment(struct moments *moments, float ns)
{
    *moments = (struct moments){moments->count + 1, moments->sum + ns, moments->squares + ns * ns};
    if (moments->count >= HISTORY_STEPS)
        *moments = (struct moments){moments->count / 2, moments->sum / 2, moments->squares / 2};
}

static void learn_step(const struct overlap_sample *sample, bool is_fenced, float ns)
{
    uint64_t address = sample->stack[sample->depth];
    struct function_stats *function = &stats[sample_index(address)];

    if (function->address != address)
        *function = (struct function_stats){.address = address};
    function->caller = sample->stack[sample->depth - 1];
    add_moment(is_fenced ? &function->fenced : &function->plain, ns);
}

static void learn_steps(struct overlap_sample *sample, uint32_t fenced_ps)
{
    uint32_t plain_ps = sample->steps.encoder->block.cost.timed_ps;
    size_t count = MIN(sample_steps_left(&sample->steps), 3 * PROBE_EVENTS);

    for (size_t i = 0; i < count; i++) {
        struct sample_step step = sample_take_step(&sample->steps);
        bool is_fenced = i < PROBE_EVENTS;

        /* A step that is neither an entry nor an exit may have changed the stack, or shifted the
         * end of the probe. */
        if (!step.is_exit && !step.entered && i >= SETTLING_STEPS)
            return;
        if (sample->depth > 0 && step.passed_ns < STEP_NS_MAX &&
            i >= (is_fenced ? 0 : PROBE_EVENTS) + SETTLING_STEPS)
            learn_step(sample, is_fenced,
                       (float)step.passed_ns - (float)(is_fenced ? fenced_ps : plain_ps) / 1000);
        if (step.entered)
            sample->stack[++sample->depth] = step.entered;
        else if (step.is_exit && sample->depth > 0)
            sample->depth--;
    }
}

void overlap_learn(struct overlap_sample *sample, uint32_t fenced_ps)
{
    os_lock(&lock);
    if (stats || (stats = os_map(SAMPLE_FUNCTIONS * sizeof *stats)))
        learn_steps(sample, fenced_ps);
    os_unlock(&lock);
}

static float mean(struct moments moments)
{
    return moments.sum / moments.count;
}

static float variance_of_mean(struct moments moments)
{
    return (moments.squares / moments.count - mean(moments) * mean(moments)) / moments.count;
}

/* Returns NULL if the function has too few samples. */
static struct function_stats *find_stats(uint64_t address)
{
    struct function_stats *function = &stats[sample_index(address)];

    return function->address == address && function->fenced.count >= STEPS_MIN &&
                   function->plain.count >= STEPS_MIN
               ? function
               : NULL;
}

static float measured_discount_ns(const struct function_stats *function)
{
    const float typical = TYPICAL_DISCOUNT_NS * TYPICAL_DISCOUNT_NS;
    float variance = MAX(variance_of_mean(function->fenced) + variance_of_mean(function->plain), 0);

    return (mean(function->fenced) - mean(function->plain)) * typical / (typical + variance);
}

/* A discount is capped at the cost of a hook, so that no function is given more time than was
 * measured for it. A larger discount means that the processor was still doing the function's work
 * after it had returned. That time was measured in the caller, so the excess goes to the caller's
 * discount. */
static void assign_discounts(struct dwell_origin *origins, size_t count, float cost_ns)
{
    struct function_stats *function, *caller;

    for (size_t i = 0; i < count; i++) {
        if ((function = find_stats(origins[i].address)))
            function->discount_ns = measured_discount_ns(function);
    }
    for (size_t i = 0; i < count; i++) {
        if (!(function = find_stats(origins[i].address)) || function->discount_ns <= cost_ns)
            continue;
        if ((caller = find_stats(function->caller)) && caller != function)
            caller->discount_ns += MIN(function->discount_ns - cost_ns, cost_ns) *
                                   MIN(function->plain.count / caller->plain.count, 1);
        function->discount_ns = cost_ns;
    }
    for (size_t i = 0; i < count; i++) {
        if ((function = find_stats(origins[i].address)))
            origins[i].discount_ps =
                (int32_t)(MAX(MIN(function->discount_ns, cost_ns), -cost_ns) * 1000);
    }
}

void overlap_put_discounts(struct dwell_encoder *encoder, uint32_t fenced_ps)
{
    struct dwell_cost *cost = &encoder->block.cost;

    os_lock(&lock);
    if (stats)
        assign_discounts(encoder->origins.data,
                         encoder->origins.bytes / sizeof(struct dwell_origin),
                         (float)cost->timed_ps / 1000);
    os_unlock(&lock);
    /* Spread the extra cost of the fenced events over all steps. */
    cost->timed_ps += (fenced_ps - MIN(cost->timed_ps, fenced_ps)) * PROBE_EVENTS /
                      (PROBE_PERIOD_CHUNKS * DWELL_CHUNK_SLOTS);
}

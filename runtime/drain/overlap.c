#include "drain/overlap.h"

enum {
    /* The first steps after a change of hooks are slowed by wrong guesses at branches. */
    SETTLING_STEPS = 24,
    /* Beside a longer step, the hooks hardly matter. */
    STEP_NS_MAX = 1000,
    STEPS_MIN = 8,
    /* Old samples fade, so that the discount follows the program. */
    MEMORY_STEPS = 4096,
    /* A discount is believed as far as its standard error is small beside this. */
    TYPICAL_DISCOUNT_NS = 4,
};

/* Of the time that steps took above the cost of their hook. */
struct moments {
    float count, sum, squares;
};

static INHERITED struct knowledge {
    uint64_t address, caller;
    struct moments fenced, plain;
    float discount_ns;
} * known;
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
    if (moments->count >= MEMORY_STEPS)
        *moments = (struct moments){moments->count / 2, moments->sum / 2, moments->squares / 2};
}

static void learn_step(const struct overlap_sample *sample, bool is_fenced, float ns)
{
    uint64_t address = sample->stack[sample->depth];
    struct knowledge *function = &known[sample_place(address)];

    if (function->address != address)
        *function = (struct knowledge){.address = address};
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

        /* Anything else may have changed the stack, or the count of steps. */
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
    if (known || (known = os_map(SAMPLE_FUNCTIONS * sizeof *known)))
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

/* NULL if too little is known. */
static struct knowledge *find_known(uint64_t address)
{
    struct knowledge *function = &known[sample_place(address)];

    return function->address == address && function->fenced.count >= STEPS_MIN &&
                   function->plain.count >= STEPS_MIN
               ? function
               : NULL;
}

static float measured_discount_ns(const struct knowledge *function)
{
    const float typical = TYPICAL_DISCOUNT_NS * TYPICAL_DISCOUNT_NS;
    float doubt = MAX(variance_of_mean(function->fenced) + variance_of_mean(function->plain), 0);

    return (mean(function->fenced) - mean(function->plain)) * typical / (typical + doubt);
}

/* No function is given more time than was read for it. Work that it left unfinished was read as its
 * caller's, and stays there. */
static void settle_discounts(struct dwell_origin *origins, size_t count, float cost_ns)
{
    struct knowledge *function, *caller;

    for (size_t i = 0; i < count; i++) {
        if ((function = find_known(origins[i].address)))
            function->discount_ns = measured_discount_ns(function);
    }
    for (size_t i = 0; i < count; i++) {
        if (!(function = find_known(origins[i].address)) || function->discount_ns <= cost_ns)
            continue;
        if ((caller = find_known(function->caller)) && caller != function)
            caller->discount_ns += MIN(function->discount_ns - cost_ns, cost_ns) *
                                   MIN(function->plain.count / caller->plain.count, 1);
        function->discount_ns = cost_ns;
    }
    for (size_t i = 0; i < count; i++) {
        if ((function = find_known(origins[i].address)))
            origins[i].discount_ps =
                (int32_t)(MAX(MIN(function->discount_ns, cost_ns), -cost_ns) * 1000);
    }
}

void overlap_put_discounts(struct dwell_encoder *encoder, uint32_t fenced_ps)
{
    struct dwell_cost *cost = &encoder->block.cost;

    os_lock(&lock);
    if (known)
        settle_discounts(encoder->origins.data,
                         encoder->origins.bytes / sizeof(struct dwell_origin),
                         (float)cost->timed_ps / 1000);
    os_unlock(&lock);
    /* What the fences cost is spread over all steps. */
    cost->timed_ps += (fenced_ps - MIN(cost->timed_ps, fenced_ps)) * PROBE_EVENTS /
                      (PROBE_PERIOD_CHUNKS * DWELL_CHUNK_SLOTS);
}

#include "analysis/calls/explanation.h"

#include "analysis/compare.h"

/* A part is shown if it has a hundredth of the call's time, and divided if it has a quarter. */
enum { SHOWN_DIVISOR = 100, DIVIDED_DIVISOR = 4, CALLEES_SHOWN = 5 };

#define NO_NODE UINT32_MAX

struct explainer {
    const struct call_statistics *statistics;
    const struct breakdown *slow, *usual;
    int64_t whole_ns;
    GArray *parts;
};

/* A part, and for a function its nodes in the two breakdowns. */
struct candidate {
    struct part part;
    uint32_t slow, usual;
};

static int64_t measure(const struct explainer *explainer, const struct part *part)
{
    return duration_on_clock(part->slow.time, explainer->statistics->by_cpu).wall_ns;
}

static int compare_candidates(const void *a, const void *b, void *context)
{
    const struct explainer *explainer = context;
    const struct part *left = &((const struct candidate *)a)->part;
    const struct part *right = &((const struct candidate *)b)->part;
    int order = COMPARE(measure(explainer, right), measure(explainer, left));

    if (order == 0)
        order = COMPARE(left->kind, right->kind);
    return order != 0 ? order
                      : compare_function_ids(explainer->statistics->trace, left->function,
                                             right->function);
}

static struct part_time time_of_node(const struct explainer *explainer,
                                     const struct breakdown_node *node)
{
    return (struct part_time){
        node->total, node->calls,
        node->is_sampled || call_statistics_was_counted(explainer->statistics, node->function)};
}

static struct candidate describe_callee(const struct explainer *explainer,
                                        const struct candidate *caller, uint32_t child)
{
    const struct breakdown_node *node = breakdown_node(explainer->slow, child);
    uint32_t usual = caller->usual == NO_NODE
                         ? 0
                         : breakdown_find_child(explainer->usual, caller->usual, node->function);
    struct candidate callee = {{.function = node->function,
                                .depth = caller->part.depth + 1,
                                .slow = time_of_node(explainer, node)},
                               child,
                               usual != 0 ? usual : NO_NODE};

    if (usual != 0)
        callee.part.usual = time_of_node(explainer, breakdown_node(explainer->usual, usual));
    /* Calls that were not timed may have been made in the usual call too, but not below a function
     * that it is known not to have reached. */
    callee.part.knows_usual =
        caller->part.knows_usual && (caller->usual == NO_NODE || !callee.part.slow.lacks_calls ||
                                     duration_is_sampled(callee.part.usual.time));
    return callee;
}

static struct candidate describe_own(const struct explainer *explainer,
                                     const struct candidate *caller)
{
    struct part own = {.kind = PART_OWN,
                       .function = caller->part.function,
                       .depth = caller->part.depth + 1,
                       .slow.time = breakdown_node(explainer->slow, caller->slow)->self,
                       .knows_usual = caller->part.knows_usual};

    if (caller->usual != NO_NODE) {
        own.usual.time = breakdown_node(explainer->usual, caller->usual)->self;
        own.knows_usual &=
            duration_is_sampled(own.slow.time) == duration_is_sampled(own.usual.time);
    }
    return (struct candidate){.part = own};
}

/* The parts directly below `caller` that are large enough to show, largest first. */
static GArray *list_candidates(const struct explainer *explainer, const struct candidate *caller)
{
    const struct breakdown_node *node = breakdown_node(explainer->slow, caller->slow);
    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
    struct candidate own = describe_own(explainer, caller);
    struct candidate others = {
        .part = {.kind = PART_OTHERS, .depth = own.part.depth, .slow.time = node->omitted}};
    g_autoptr(GArray) callees = g_array_new(false, false, sizeof(struct candidate));
    int64_t least_ns = MAX(explainer->whole_ns / SHOWN_DIVISOR, 1);

    for (uint32_t child = node->first_child; child != 0;
         child = breakdown_node(explainer->slow, child)->next_sibling) {
        const struct breakdown_node *callee = breakdown_node(explainer->slow, child);
        struct candidate bare = {
            {.function = callee->function, .slow.time = callee->total}, child, 0};

        g_array_append_val(callees, bare);
    }
    g_array_sort_with_data(callees, compare_candidates, (void *)explainer);
    for (guint i = 0; i < callees->len; i++) {
        struct candidate callee = g_array_index(callees, struct candidate, i);

        if (i < CALLEES_SHOWN && measure(explainer, &callee.part) >= least_ns) {
            callee = describe_callee(explainer, caller, callee.slow);
            g_array_append_val(candidates, callee);
        } else {
            duration_add(&others.part.slow.time, callee.part.slow.time);
        }
    }
    if (measure(explainer, &others.part) >= least_ns)
        g_array_append_val(candidates, others);
    /* For a callee, a lone part for its own code would add nothing. */
    if ((candidates->len > 0 || caller->part.depth == 0) &&
        measure(explainer, &own.part) >= least_ns)
        g_array_append_val(candidates, own);
    g_array_sort_with_data(candidates, compare_candidates, (void *)explainer);
    return candidates;
}

static void add_part(struct explainer *explainer, const struct candidate *added)
{
    g_array_append_val(explainer->parts, added->part);
    if (added->part.kind != PART_FUNCTION ||
        measure(explainer, &added->part) < explainer->whole_ns / DIVIDED_DIVISOR)
        return;

    g_autoptr(GArray) candidates = list_candidates(explainer, added);

    for (guint i = 0; i < candidates->len; i++) {
        struct candidate *candidate = &g_array_index(candidates, struct candidate, i);

        candidate->part.is_dominant = added->part.is_dominant && i == 0;
        add_part(explainer, candidate);
    }
}

GArray *explanation_create(const struct call_statistics *statistics, const struct whole_call *call)
{
    const struct whole_call *usual = call_statistics_usual(statistics, call->function);
    struct explainer explainer = {
        .statistics = statistics,
        .slow = call_statistics_breakdown(statistics, call),
        .usual = usual ? call_statistics_breakdown(statistics, usual) : NULL,
        .whole_ns = duration_on_clock(call->total, statistics->by_cpu).wall_ns,
        .parts = g_array_new(false, false, sizeof(struct part))};
    struct candidate whole = {{.function = call->function,
                               .is_dominant = true,
                               .slow = {call->total, 1, false},
                               .usual = {usual ? usual->total : (struct duration){0}, 1, false},
                               .knows_usual = usual != NULL},
                              0,
                              usual ? 0 : NO_NODE};

    add_part(&explainer, &whole);
    if (call->lacks_stays) {
        struct part unread = {.kind = PART_UNREAD,
                              .depth = 1,
                              .slow.time = duration_between(
                                  breakdown_node(explainer.slow, 0)->measured, call->total)};

        g_array_append_val(explainer.parts, unread);
    }
    return explainer.parts;
}

static int compare_callees(const void *a, const void *b, void *context)
{
    const struct explainer *explainer = context;
    const struct breakdown_node *left = breakdown_node(explainer->slow, *(const uint32_t *)a);
    const struct breakdown_node *right = breakdown_node(explainer->slow, *(const uint32_t *)b);
    int order = COMPARE(right->measured.wall_ns, left->measured.wall_ns);

    return order != 0 ? order
                      : compare_function_ids(explainer->statistics->trace, left->function,
                                             right->function);
}

GArray *explanation_list_callees(const struct call_statistics *statistics,
                                 const struct whole_call *call)
{
    const struct breakdown *breakdown = call_statistics_breakdown(statistics, call);
    GArray *callees = g_array_new(false, false, sizeof(uint32_t));

    for (uint32_t child = breakdown_node(breakdown, 0)->first_child; child != 0;
         child = breakdown_node(breakdown, child)->next_sibling) {
        const struct breakdown_node *node = breakdown_node(breakdown, child);

        if (node->calls > 0 || node->measured.wall_ns > 0)
            g_array_append_val(callees, child);
    }
    g_array_sort_with_data(callees, compare_callees,
                           &(struct explainer){.statistics = statistics, .slow = breakdown});
    return callees;
}

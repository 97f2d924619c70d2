#include "analysis/calls/breakdown.h"

#include "common/base/compare.h"
#include "symbols/sorted.h"
#include "trace/sample_index.h"

/* Fewer samples than this say too little about a holder, which then keeps its CPU time. */
enum { DIVIDING_SAMPLES_MIN = 4 };

/* The samples with one holder and one node. */
struct sampled_time {
    uint32_t holder, node;
    uint64_t count; /* Of those for CPU time. */
    double weight_ns, square_ns2;
    int64_t wait_ns;
};

static void clear_mark(void *mark)
{
    g_free(((struct breakdown_mark *)mark)->text);
}

struct breakdown *breakdown_create(uint32_t function)
{
    struct breakdown *breakdown = g_new0(struct breakdown, 1);

    breakdown->nodes = g_array_new(false, false, sizeof(struct breakdown_node));
    breakdown->marks = g_array_new(false, false, sizeof(struct breakdown_mark));
    breakdown->callers = g_array_new(false, false, sizeof(uint32_t));
    breakdown->samples = g_array_new(false, false, sizeof(struct sampled_time));
    g_array_append_vals(breakdown->nodes, &(struct breakdown_node){.function = function}, 1);
    g_array_set_clear_func(breakdown->marks, clear_mark);
    pair_map_init(&breakdown->links);
    pair_map_init(&breakdown->sample_index);
    return breakdown;
}

void breakdown_destroy(struct breakdown *breakdown)
{
    g_array_unref(breakdown->nodes);
    g_array_unref(breakdown->marks);
    g_array_unref(breakdown->callers);
    g_clear_pointer(&breakdown->arguments, g_byte_array_unref);
    g_clear_pointer(&breakdown->return_value, g_byte_array_unref);
    g_array_unref(breakdown->samples);
    pair_map_deinit(&breakdown->links);
    pair_map_deinit(&breakdown->sample_index);
    g_free(breakdown);
}

uint32_t breakdown_link_slowly(struct breakdown *breakdown, uint32_t parent, uint32_t function)
{
    uint32_t node = parent;

    while (node != 0 && breakdown_node(breakdown, node)->function != function)
        node = breakdown_node(breakdown, node)->parent;
    if (node == 0) {
        struct breakdown_node child = {.function = function,
                                       .parent = parent,
                                       .next_sibling =
                                           breakdown_node(breakdown, parent)->first_child};

        node = breakdown_node(breakdown, parent)->first_child = breakdown->nodes->len;
        g_array_append_val(breakdown->nodes, child);
    }
    *pair_map_at(&breakdown->links, parent, function) = node;
    return node;
}

uint32_t breakdown_find_child(const struct breakdown *breakdown, uint32_t parent, uint32_t function)
{
    uint32_t child = breakdown_node(breakdown, parent)->first_child;

    while (child != 0 && breakdown_node(breakdown, child)->function != function)
        child = breakdown_node(breakdown, child)->next_sibling;
    return child;
}

struct value breakdown_value(const struct breakdown *breakdown, const char *variable)
{
    struct value value;

    values_find(values_of(breakdown->arguments), variable, &value);
    if (!value.variable)
        values_find(values_of(breakdown->return_value), variable, &value);
    return value;
}

static void add_samples(struct breakdown *breakdown, struct sampled_time more)
{
    uint64_t *place = pair_map_at(&breakdown->sample_index, more.holder, more.node);

    if (*place == 0) {
        *place = g_array_append_val(breakdown->samples, more)->len;
        return;
    }

    struct sampled_time *sum = &g_array_index(breakdown->samples, struct sampled_time, *place - 1);

    sum->count += more.count;
    sum->weight_ns += more.weight_ns;
    sum->square_ns2 += more.square_ns2;
    sum->wait_ns += more.wait_ns;
}

void breakdown_add_sample(struct breakdown *breakdown, uint32_t holder, uint32_t node,
                          int64_t cpu_ns, int64_t wait_ns)
{
    add_samples(breakdown, (struct sampled_time){holder, node, cpu_ns > 0, (double)cpu_ns,
                                                 (double)cpu_ns * (double)cpu_ns, wait_ns});
}

static int compare_mark_time(const void *mark, const void *time_ns)
{
    return COMPARE(((const struct breakdown_mark *)mark)->time_ns, *(const int64_t *)time_ns);
}

void breakdown_add_mark(struct breakdown *breakdown, int64_t time_ns, const char *text)
{
    GArray *marks = breakdown->marks;
    guint place = count_up_to(marks, &time_ns, compare_mark_time);

    breakdown->mark_count++;
    if (place == BREAKDOWN_MARKS_MAX)
        return;
    g_array_insert_vals(marks, place, &(struct breakdown_mark){time_ns, g_strdup(text)}, 1);
    g_array_set_size(marks, MIN(marks->len, BREAKDOWN_MARKS_MAX));
}

void breakdown_add(struct breakdown *breakdown, uint32_t node, const struct breakdown *part)
{
    g_autofree uint32_t *places = g_new(uint32_t, part->nodes->len);

    for (guint i = 0; i < part->nodes->len; i++) {
        const struct breakdown_node *from = breakdown_node(part, i);

        places[i] =
            i == 0 ? node
                   : breakdown_link(breakdown, places[from->parent], from->function, from->calls);

        struct breakdown_node *to = breakdown_node(breakdown, places[i]);

        to->is_sampled |= from->is_sampled;
        duration_add(&to->self, from->self);
        duration_add(&to->omitted, from->omitted);
    }
    for (guint i = 0; i < part->samples->len; i++) {
        struct sampled_time sampled = g_array_index(part->samples, struct sampled_time, i);

        sampled.holder = places[sampled.holder];
        sampled.node = places[sampled.node];
        add_samples(breakdown, sampled);
    }
    for (guint i = 0; i < part->marks->len; i++) {
        const struct breakdown_mark *mark = &g_array_index(part->marks, struct breakdown_mark, i);

        breakdown_add_mark(breakdown, mark->time_ns, mark->text);
    }
    breakdown->mark_count += part->mark_count - part->marks->len;
}

static void sum_totals(struct breakdown *breakdown)
{
    for (guint i = 0; i < breakdown->nodes->len; i++) {
        struct breakdown_node *node = breakdown_node(breakdown, i);

        node->total = node->self;
        duration_add(&node->total, node->omitted);
    }
    for (guint i = breakdown->nodes->len - 1; i > 0; i--) {
        const struct breakdown_node *node = breakdown_node(breakdown, i);

        duration_add(&breakdown_node(breakdown, node->parent)->total, node->total);
    }
}

/* What is left of a holder's self time, and all the samples that it is divided by. */
struct holding {
    struct duration self;
    uint64_t count;
    double weight_ns;
};

static void move_time(struct breakdown *breakdown, const struct sampled_time *sampled,
                      struct duration time)
{
    struct duration *from = &breakdown_node(breakdown, sampled->holder)->self;
    struct duration rest = duration_between(time, *from);

    duration_copy_variance(&rest, *from);
    *from = rest;
    duration_add(&breakdown_node(breakdown, sampled->node)->self, time);
}

/* The wait is blocked time, as far as the holder has any. */
static void move_wait(struct breakdown *breakdown, const struct sampled_time *sampled)
{
    struct duration self = breakdown_node(breakdown, sampled->holder)->self;
    int64_t wait_ns = CLAMP(self.wait_ns, 0, sampled->wait_ns);
    int64_t runnable_ns = CLAMP(wait_ns - duration_blocked_ns(self), 0, wait_ns);

    move_time(
        breakdown, sampled,
        (struct duration){.wall_ns = wait_ns, .wait_ns = wait_ns, .runnable_ns = runnable_ns});
}

/* Code waits for a core in proportion to its CPU time, so that waiting is divided too. */
static void move_share(struct breakdown *breakdown, const struct sampled_time *sampled,
                       const struct holding *holding)
{
    int64_t runnable_ns = duration_runnable_ns(holding->self);
    struct duration whole = {.wall_ns = MAX(duration_cpu_ns(holding->self), 0) + runnable_ns,
                             .wait_ns = runnable_ns,
                             .runnable_ns = runnable_ns};
    struct duration share = pool_part(whole, sampled->weight_ns / holding->weight_ns);

    pool_add_variance(&share, whole, holding->weight_ns, sampled->square_ns2);
    move_time(breakdown, sampled, share);
}

static void divide(struct breakdown *breakdown)
{
    const struct sampled_time *samples = (const void *)breakdown->samples->data;
    g_autofree struct holding *holdings = g_new0(struct holding, breakdown->nodes->len);

    for (guint i = 0; i < breakdown->samples->len; i++) {
        struct holding *holding = &holdings[samples[i].holder];

        move_wait(breakdown, &samples[i]);
        holding->self = breakdown_node(breakdown, samples[i].holder)->self;
        holding->count += samples[i].count;
        holding->weight_ns += samples[i].weight_ns;
    }
    for (guint i = 0; i < breakdown->samples->len; i++) {
        if (holdings[samples[i].holder].count >= DIVIDING_SAMPLES_MIN)
            move_share(breakdown, &samples[i], &holdings[samples[i].holder]);
    }
}

void breakdown_finish(struct breakdown *breakdown)
{
    sum_totals(breakdown);
    for (guint i = 0; i < breakdown->nodes->len; i++)
        breakdown_node(breakdown, i)->measured = breakdown_node(breakdown, i)->total;
    divide(breakdown);
    sum_totals(breakdown);
    /* Samples only move time within a call that was timed, so its total is as certain as before. */
    for (guint i = 0; i < breakdown->nodes->len; i++) {
        struct breakdown_node *node = breakdown_node(breakdown, i);

        if (node->total.wall_ns == node->measured.wall_ns)
            node->total = node->measured;
    }
    pair_map_deinit(&breakdown->links);
}

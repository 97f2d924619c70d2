/* All workers add to one table, a batch of calls at a time. Tables of their own would each hold
 * every value. */
#include "analysis/calls/by_value.h"

#include "analysis/calls/calls_list.h"
#include "analysis/compare.h"

enum { PENDING_MAX = 2048 };

/* A group's histogram lacks its shortest and longest call, so one or two calls need none. */
struct group_sums {
    uint64_t calls;
    int64_t wall_ns, wait_ns, error_ps, min_ns, max_ns;
};

/* Where each call has a value of its own, most of the memory is these. */
union group {
    struct {
        uint32_t wall_ns, wait_ns, error_ps;
    } only_call;
    struct {
        uint32_t mark, index; /* HAS_SUMS, and their place. */
    } sums;
};

#define HAS_SUMS UINT32_MAX

struct pending_call {
    uint32_t function;
    struct duration total;
};

struct worker {
    struct value_groups *groups;
    GArray *calls;      /* struct pending_call */
    GByteArray *values; /* One for each of them. */
    uint64_t untimed_calls;
};

static struct group_sums sums_of_call(const struct value_groups *groups, struct duration total)
{
    int64_t time_ns = duration_on_clock(total, groups->by_cpu).wall_ns;

    return (struct group_sums){.calls = 1,
                               .wall_ns = total.wall_ns,
                               .wait_ns = total.wait_ns,
                               .error_ps = total.cpu_error_ps + total.wait_error_ns * 1000,
                               .min_ns = time_ns,
                               .max_ns = time_ns};
}

static struct group_sums sums_of(const struct value_groups *groups, uint32_t id)
{
    union group group = g_array_index(groups->by_id, union group, id);

    if (group.sums.mark == HAS_SUMS)
        return g_array_index(groups->sums, struct group_sums, group.sums.index);
    return sums_of_call(groups, (struct duration){.wall_ns = group.only_call.wall_ns,
                                                  .wait_ns = group.only_call.wait_ns,
                                                  .cpu_error_ps = group.only_call.error_ps});
}

static void store_sums(struct value_groups *groups, uint32_t id, struct group_sums sums)
{
    union group *group = &g_array_index(groups->by_id, union group, id);

    if (group->sums.mark == HAS_SUMS)
        g_array_index(groups->sums, struct group_sums, group->sums.index) = sums;
    else if (sums.calls == 1 && (uint64_t)(sums.wall_ns | sums.wait_ns | sums.error_ps) < HAS_SUMS)
        *group = (union group){.only_call = {sums.wall_ns, sums.wait_ns, sums.error_ps}};
    else
        *group = (union group){.sums = {HAS_SUMS, g_array_append_val(groups->sums, sums)->len - 1}};
}

static void add_call(struct value_groups *groups, uint32_t id, struct duration total)
{
    struct group_sums sums = sums_of_call(groups, total);

    if (id == groups->by_id->len) {
        g_array_set_size(groups->by_id, id + 1);
    } else {
        struct group_sums earlier = sums_of(groups, id);

        if (earlier.calls >= 2)
            histograms_count(&groups->histograms, id,
                             CLAMP(sums.min_ns, earlier.min_ns, earlier.max_ns));
        sums.calls += earlier.calls;
        sums.wall_ns += earlier.wall_ns;
        sums.wait_ns += earlier.wait_ns;
        sums.error_ps += earlier.error_ps;
        sums.min_ns = MIN(sums.min_ns, earlier.min_ns);
        sums.max_ns = MAX(sums.max_ns, earlier.max_ns);
    }
    store_sums(groups, id, sums);
}

static void add_pending(struct worker *worker)
{
    struct value_groups *groups = worker->groups;
    struct values rest = values_of(worker->values);
    struct value value;

    g_mutex_lock(&groups->lock);
    for (guint i = 0; values_next(&rest, &value); i++) {
        const struct pending_call *call = &g_array_index(worker->calls, struct pending_call, i);

        add_call(groups, value_ids_intern(groups->ids, call->function, &value), call->total);
    }
    g_mutex_unlock(&groups->lock);
    g_array_set_size(worker->calls, 0);
    g_byte_array_set_size(worker->values, 0);
}

static void take_call(void *state, const struct whole_call *call, struct values values)
{
    struct worker *worker = state;
    struct value value;

    if (call->flags & CALL_ESTIMATED) {
        worker->untimed_calls++;
        return;
    }
    values_find(values, worker->groups->variable, &value);
    values_append(worker->values, &value);
    g_array_append_vals(worker->calls, &(struct pending_call){call->function, call->total}, 1);
    if (worker->calls->len == PENDING_MAX)
        add_pending(worker);
}

static void take_batch(void *state, const struct batch *batch)
{
    ((struct worker *)state)->untimed_calls += batch->calls;
}

static void *create_worker(void *result)
{
    struct worker *worker = g_new(struct worker, 1);

    *worker = (struct worker){result, g_array_new(false, false, sizeof(struct pending_call)),
                              g_byte_array_new(), 0};
    return worker;
}

static void merge_worker(void *result, void *state)
{
    g_autofree struct worker *worker = state;

    add_pending(worker);
    ((struct value_groups *)result)->untimed_calls += worker->untimed_calls;
    g_array_unref(worker->calls);
    g_byte_array_unref(worker->values);
}

static int64_t sum_ns(const struct value_groups *groups, uint32_t id)
{
    struct group_sums sums = sums_of(groups, id);

    return sums.wall_ns - (groups->by_cpu ? sums.wait_ns : 0);
}

static int compare_groups(const void *a, const void *b, void *context)
{
    const struct value_groups *groups = context;
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    int order = COMPARE(sum_ns(groups, right), sum_ns(groups, left));

    if (order == 0)
        order = compare_function_ids(groups->trace, value_ids_function(groups->ids, left),
                                     value_ids_function(groups->ids, right));
    return order != 0 ? order : value_ids_compare(groups->ids, left, right);
}

static void sort_groups(struct value_groups *groups)
{
    groups->count = groups->by_id->len;
    groups->order = g_new(uint32_t, groups->count);
    for (uint32_t id = 0; id < groups->count; id++) {
        groups->order[id] = id;
        groups->has_several_functions |=
            value_ids_function(groups->ids, id) != value_ids_function(groups->ids, 0);
    }
    if (groups->count > 0)
        qsort_r(groups->order, groups->count, sizeof *groups->order, compare_groups, groups);
}

struct wanted {
    const char *pattern, *variable;
    struct variable_names *names;
};

static bool is_wanted(struct trace *trace, const struct function *function, const void *context)
{
    const struct wanted *wanted = context;

    return function_matches(trace, function, wanted->pattern) &&
           g_ptr_array_find_with_equal_func(variable_names_of(wanted->names, function->id),
                                            wanted->variable, g_str_equal, NULL);
}

struct value_groups *value_groups_create(struct trace *trace, const struct query *query,
                                         const char *pattern, const char *variable, bool by_cpu)
{
    static const struct call_consumer consumer = {take_call, take_batch, create_worker,
                                                  merge_worker};
    struct value_groups *groups = g_new(struct value_groups, 1);
    struct wanted wanted = {pattern, variable, variable_names_create(trace)};
    struct choice choice = {.trace = trace, .test = is_wanted, .context = &wanted};

    *groups = (struct value_groups){
        .trace = trace,
        .variable = variable,
        .by_cpu = by_cpu,
        .ids = value_ids_create(),
        .by_id = g_array_new(false, true, sizeof(union group)),
        .sums = g_array_new(false, false, sizeof(struct group_sums)),
        .buckets = g_array_new(false, false, sizeof(struct duration_bucket)),
    };
    histograms_init(&groups->histograms);
    g_mutex_init(&groups->lock);
    groups->summary = calls_gather(trace, query, choice, &consumer, groups);
    g_mutex_clear(&groups->lock);
    variable_names_destroy(wanted.names);
    value_ids_finish(groups->ids);
    histograms_finish(&groups->histograms);
    sort_groups(groups);
    return groups;
}

void value_groups_destroy(struct value_groups *groups)
{
    value_ids_destroy(groups->ids);
    g_array_unref(groups->by_id);
    g_array_unref(groups->sums);
    g_array_unref(groups->buckets);
    histograms_deinit(&groups->histograms);
    g_free(groups->order);
    g_free(groups);
}

static void add_exact_bucket(GArray *buckets, int64_t time_ns)
{
    g_array_append_vals(buckets, &(struct duration_bucket){time_ns, time_ns, 1}, 1);
}

struct value_row value_groups_row(const struct value_groups *groups, uint32_t rank)
{
    uint32_t id = groups->order[rank];
    struct group_sums sums = sums_of(groups, id);
    GArray *buckets = g_array_set_size(groups->buckets, 0);

    add_exact_bucket(buckets, sums.min_ns);
    if (sums.calls > 2)
        histograms_list(&groups->histograms, id, buckets);
    if (sums.calls > 1)
        add_exact_bucket(buckets, sums.max_ns);
    return (struct value_row){
        .function = value_ids_function(groups->ids, id),
        .value = value_ids_value(groups->ids, id),
        .total = {.wall_ns = sums.wall_ns, .wait_ns = sums.wait_ns, .cpu_error_ps = sums.error_ps},
        .durations = {.min_ns = sums.min_ns,
                      .max_ns = sums.max_ns,
                      .sum_ns = sum_ns(groups, id),
                      .error_ps = sums.error_ps,
                      .calls = sums.calls,
                      .buckets = (const void *)buckets->data,
                      .bucket_count = buckets->len},
    };
}

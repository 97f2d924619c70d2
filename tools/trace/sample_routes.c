#include "trace/sample_routes.h"

#include "common/base/compare.h"
#include "symbols/sorted.h"

struct seen_call {
    guint thread;
    uint32_t route;
    int64_t start_ns, depth;
};

/* The calls between two functions that had a sample. */
struct pair {
    uint64_t key;
    bool has_route; /* Not all were direct. */
    GArray *long_calls, *brief_calls;
};

struct routes {
    GHashTable *pairs;
};

static uint64_t key_of(struct routed_call call)
{
    /* GLib hashes the two halves together, so they must not cancel out. */
    return (uint64_t)(call.caller * UINT32_C(0x9e3779b1)) << 32 | call.callee;
}

static void destroy_pair(void *data)
{
    struct pair *pair = data;

    g_array_unref(pair->long_calls);
    g_array_unref(pair->brief_calls);
    g_free(pair);
}

struct routes *routes_create(void)
{
    struct routes *routes = g_new(struct routes, 1);

    routes->pairs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, destroy_pair);
    return routes;
}

void routes_destroy(struct routes *routes)
{
    g_hash_table_unref(routes->pairs);
    g_free(routes);
}

void routes_add(struct routes *routes, struct routed_call call, uint32_t route, bool is_brief)
{
    uint64_t key = key_of(call);
    struct pair *pair = g_hash_table_lookup(routes->pairs, &key);
    struct seen_call seen = {call.thread, route, call.start_ns, call.depth};

    if (!pair) {
        pair = g_new(struct pair, 1);
        *pair = (struct pair){key, false, g_array_new(false, false, sizeof seen),
                              g_array_new(false, false, sizeof seen)};
        g_hash_table_insert(routes->pairs, &pair->key, pair);
    }
    pair->has_route |= route != 0;
    g_array_append_val(is_brief ? pair->brief_calls : pair->long_calls, seen);
}

static int compare_calls(const void *first, const void *second)
{
    const struct seen_call *a = first, *b = second;

    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(a->depth, b->depth);
}

static gboolean finish_pair(void *key G_GNUC_UNUSED, void *value, void *data G_GNUC_UNUSED)
{
    struct pair *pair = value;

    if (pair->has_route) {
        g_array_sort(pair->long_calls, compare_calls);
        g_array_sort(pair->brief_calls, compare_calls);
    }
    return !pair->has_route;
}

void routes_finish(struct routes *routes)
{
    g_hash_table_foreach_remove(routes->pairs, finish_pair, NULL);
}

uint32_t routes_find(const struct routes *routes, struct routed_call call)
{
    uint64_t key = key_of(call);
    const struct pair *pair = g_hash_table_lookup(routes->pairs, &key);
    const struct seen_call own = {call.thread, 0, call.start_ns, call.depth};
    const struct seen_call before = {call.thread, 0, call.start_ns, own.depth - 1};
    guint index;

    if (!pair)
        return 0;
    if (g_array_binary_search(pair->long_calls, &own, compare_calls, &index))
        return g_array_index(pair->long_calls, struct seen_call, index).route;
    if (pair->brief_calls->len == 0)
        return 0;
    index = MIN(count_up_to(pair->brief_calls, &before, compare_calls), pair->brief_calls->len - 1);
    return g_array_index(pair->brief_calls, struct seen_call, index).route;
}

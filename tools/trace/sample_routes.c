#include "trace/sample_routes.h"

#include "common/base/compare.h"
#include "symbols/sorted.h"

/* With fewer samples, the numbers of calls tell a route better. */
enum { BRIEF_CALLS_MIN = 8 };

struct seen_call {
    guint thread;
    uint32_t route;
    int64_t start_ns, depth;
};

/* The calls between two functions that had a sample. */
struct pair {
    bool has_route;   /* Not all were direct. */
    bool has_several; /* Not all brief ones had the same. */
    GArray *long_calls, *brief_calls;
};

struct routes {
    struct pair_map places; /* Each is an index in `pairs`, plus 1. */
    GPtrArray *pairs;
};

/* A site has one callee. Ids are far too small for the two to meet. */
static uint32_t key_of(struct routed_call call)
{
    return call.site ? ~call.site : call.callee;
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

    pair_map_init(&routes->places);
    routes->pairs = g_ptr_array_new_with_free_func(destroy_pair);
    return routes;
}

void routes_destroy(struct routes *routes)
{
    pair_map_deinit(&routes->places);
    g_ptr_array_unref(routes->pairs);
    g_free(routes);
}

void routes_add(struct routes *routes, struct routed_call call, uint32_t route, bool is_brief)
{
    uint64_t *place = pair_map_at(&routes->places, call.caller, key_of(call));
    struct seen_call seen = {call.thread, route, call.start_ns, call.depth};
    struct pair *pair;

    if (*place == 0) {
        pair = g_new(struct pair, 1);
        *pair = (struct pair){.long_calls = g_array_new(false, false, sizeof seen),
                              .brief_calls = g_array_new(false, false, sizeof seen)};
        g_ptr_array_add(routes->pairs, pair);
        *place = routes->pairs->len;
    }
    pair = routes->pairs->pdata[*place - 1];
    pair->has_route |= route != 0;
    pair->has_several |= is_brief && pair->brief_calls->len > 0 &&
                         g_array_index(pair->brief_calls, struct seen_call, 0).route != route;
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

void routes_finish(struct routes *routes)
{
    for (guint i = 0; i < routes->pairs->len; i++) {
        struct pair *pair = routes->pairs->pdata[i];

        if (pair->has_route) {
            g_array_sort(pair->long_calls, compare_calls);
            g_array_sort(pair->brief_calls, compare_calls);
        }
    }
}

/* NULL if samples have seen no call with a route. */
static const struct pair *find_pair(const struct routes *routes, struct routed_call call)
{
    uint64_t place = pair_map_get(&routes->places, call.caller, key_of(call));
    const struct pair *pair = place ? routes->pairs->pdata[place - 1] : NULL;

    return pair && pair->has_route ? pair : NULL;
}

struct route_choice routes_find(const struct routes *routes, const struct site_routes *by_site,
                                struct routed_call call, bool is_batch)
{
    const struct pair *pair = find_pair(routes, call);
    const struct seen_call own = {call.thread, 0, call.start_ns, call.depth};
    const struct seen_call before = {call.thread, 0, call.start_ns, own.depth - 1};
    guint index, count = pair ? pair->brief_calls->len : 0;
    struct route_choice choice = {0};

    if (pair && g_array_binary_search(pair->long_calls, &own, compare_calls, &index))
        return (struct route_choice){g_array_index(pair->long_calls, struct seen_call, index).route,
                                     false};
    if ((is_batch || count < BRIEF_CALLS_MIN) &&
        site_routes_find(by_site, call.caller, call.site, call.start_ns, &choice))
        return choice;
    if (count == 0)
        return choice;
    index = pair->has_several
                ? MIN(count_up_to(pair->brief_calls, &before, compare_calls), count - 1)
                : 0;
    return (struct route_choice){g_array_index(pair->brief_calls, struct seen_call, index).route,
                                 pair->has_several};
}

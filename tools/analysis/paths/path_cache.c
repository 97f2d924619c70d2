#include "analysis/paths/path_cache.h"

#include <string.h>

enum { LINKS_MIN = 1 << 15, BUCKETS_PER_LINK = 4 };

static size_t bucket_count(const struct path_cache *cache)
{
    return (size_t)cache->capacity * BUCKETS_PER_LINK;
}

/* Leaves only the root, and room for at least `capacity` links. */
static void empty(struct path_cache *cache, size_t capacity)
{
    if (capacity > cache->capacity) {
        cache->capacity = 1U << g_bit_storage(capacity - 1);
        g_free(cache->link_room);
        cache->link_room = g_malloc_n(cache->capacity + 1, sizeof *cache->links);
        cache->links =
            (void *)(cache->link_room + -(uintptr_t)cache->link_room % sizeof *cache->links);
        cache->totals = g_renew(struct plain_time, cache->totals, cache->capacity);
        cache->next = g_renew(uint32_t, cache->next, cache->capacity);
    }
    g_free(cache->buckets);
    cache->buckets = g_new0(uint32_t, bucket_count(cache));
    /* No call may find the root. */
    cache->links[0] = (struct path_link){.parent = UINT32_MAX};
    cache->count = 1;
    cache->counted = counted_create();
    g_array_set_size(cache->rare, 0);
}

void path_cache_init(struct path_cache *cache, struct call_tree *tree, size_t rare_bytes,
                     path_flush *flush, void *context)
{
    cache->tree = tree;
    cache->flush = flush;
    cache->context = context;
    cache->rare = g_array_new(false, true, rare_bytes);
    empty(cache, LINKS_MIN);
}

static void *rare_of(const struct path_cache *cache, const struct path_link *link)
{
    return link->rare == 0 ? NULL
                           : cache->rare->data +
                                 (size_t)(link->rare - 1) * g_array_get_element_size(cache->rare);
}

void *path_cache_rare(struct path_cache *cache, const struct call *call)
{
    struct path_link *link = &cache->links[call->tag];

    if (link->rare == 0)
        link->rare = g_array_set_size(cache->rare, cache->rare->len + 1)->len;
    return rare_of(cache, link);
}

static void add_to_tree(struct path_cache *cache)
{
    struct call_tree *tree = cache->tree;
    g_autofree uint32_t *nodes = g_new0(uint32_t, cache->count);

    g_mutex_lock(&tree->lock);
    for (uint32_t i = 1; i < cache->count; i++) {
        const struct path_link *link = &cache->links[i];

        nodes[i] = (link->home == i ? call_tree_child : call_tree_link)(tree, nodes[link->parent],
                                                                        link->function);
        cache->flush(
            cache->context, nodes[i], cache->links[link->parent].function, link->function,
            &(struct call_counts){link->calls, link->self, cache->totals[i], link->outermost},
            rare_of(cache, link));
    }
    counted_merge(tree->counted, cache->counted, nodes);
    g_mutex_unlock(&tree->lock);
    counted_destroy(cache->counted);
}

void path_cache_finish(struct path_cache *cache)
{
    add_to_tree(cache);
    g_array_unref(cache->rare);
    g_free(cache->buckets);
    g_free(cache->next);
    g_free(cache->totals);
    g_free(cache->link_room);
}

static uint32_t find_link(struct path_cache *cache, const struct walk *walk,
                          const struct call *call)
{
    enum recursion recursion = cache->tree->recursion;
    struct path_link *links = cache->links;
    uint32_t parent = links[call_caller(walk, call)->tag].home, function = call->function;
    uint32_t *bucket =
        &cache->buckets[(parent * 0x9e3779b1U + function) & (bucket_count(cache) - 1)];
    uint32_t index = *bucket, home = recursion == RECURSION_UNFOLDED ? 0 : parent;

    while (index != 0 && (links[index].parent != parent || links[index].function != function))
        index = cache->next[index];
    if (index != 0)
        return index;
    while (home != 0 && links[home].function != function)
        home = links[home].parent;
    index = cache->count++;
    home = home != 0 ? home : index;
    links[index] = (struct path_link){.parent = parent,
                                      .function = function,
                                      .home = home,
                                      .node = recursion == RECURSION_FOLDED ? home : index};
    cache->totals[index] = (struct plain_time){0};
    cache->next[index] = *bucket;
    return *bucket = index;
}

/* Empties the cache into the tree, and gives new links to the callers of `call`. The room for twice
 * as many keeps that work in proportion, however deep the stack is. */
static void start_over(struct path_cache *cache, struct walk *walk, const struct call *call)
{
    add_to_tree(cache);
    empty(cache, 2 * (size_t)(call - walk->stack));
    memset(cache->recent, 0, sizeof cache->recent);
    for (struct call *caller = walk->stack + 1; caller < call; caller++) {
        if (caller->flags & CALL_VISIBILITY)
            continue;
        caller->tag = find_link(cache, walk, caller);
        cache->links[cache->links[caller->tag].node].open += !(caller->flags & CALL_INHERITED);
    }
}

uint32_t path_cache_find(struct path_cache *cache, struct walk *walk, const struct call *call)
{
    if (cache->count == cache->capacity)
        start_over(cache, walk, call);
    return find_link(cache, walk, call);
}

void path_cache_add_batch(struct path_cache *cache, const struct walk *walk,
                          const struct batch *batch)
{
    counted_add_batch(cache->counted, cache->links[counted_caller(walk->top)->tag].node, walk,
                      batch);
}

void path_cache_add_spot_check(struct path_cache *cache, const struct walk *walk,
                               const struct batch *batch, const struct call *check)
{
    counted_add_spot_check(cache->counted, cache->links[counted_caller(check - 1)->tag].node, walk,
                           batch, check);
}

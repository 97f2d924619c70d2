/* What one worker of a walk has counted on the paths that it met lately.
 *
 * The cache is a small tree of links. When it is full, and at the end, the worker adds it to the
 * call tree that all workers share. So a worker's memory does not grow with the number of paths. */
#pragma once

#include "analysis/paths/call_tree.h"

enum { PATH_RECENT_BITS = 15 };

/* The calls of one function from one node. They all belong to the same node of the tree and the
 * same edge of the graph. A call's tag is the index of its link, and link 0 stands for the root. */
struct path_link {
    uint32_t parent, function;
    uint32_t home; /* The parent of its callees: itself, or the link that it is folded into. */
    uint32_t node; /* The link that stands for its node, which is `home` if the tree is folded. */

    uint64_t calls; /* Those that were plain, and their times. */
    struct plain_time self, outermost;
    uint32_t open; /* How many calls of its node are open, without inherited ones. */

    /* Private. */
    uint32_t rare; /* The index in `rare` plus 1, or 0. */
};
static_assert(sizeof(struct path_link) == 64, "a call touches one cache line");

/* Adds the figures of a link to `node` of the tree, under the tree's lock. `caller` is the function
 * that made the calls, and `rare` is NULL unless path_cache_rare() was asked for it. */
typedef void path_flush(void *context, uint32_t node, uint32_t caller, uint32_t callee,
                        const struct call_counts *counts, const void *rare);

struct path_cache {
    struct path_link *links;
    struct plain_time *totals; /* By link, for the visitor to add to. */
    struct counted *counted;   /* A caller is its link. */

    /* Private. */
    struct call_tree *tree;
    path_flush *flush;
    void *context;
    uint32_t count, capacity; /* The capacity is a power of two. */
    uint32_t *buckets, *next; /* A hash table of the links, by parent and function. */
    char *link_room;          /* `links` is aligned within it. */
    GArray *rare;
    /* A guess at each call's link, by a hash of the stack. That hash needs no link, so the CPU can
     * fetch the links of several calls at once. A wrong guess costs only time. */
    uint16_t recent[1 << PATH_RECENT_BITS];
    uint32_t hashes[UINT8_MAX + 1]; /* By the low bits of the depth. */
};

/* `cache` must be zeroed. */
void path_cache_init(struct path_cache *cache, struct call_tree *tree, size_t rare_bytes,
                     path_flush *flush, void *context);
/* Adds what is left to the tree. */
void path_cache_finish(struct path_cache *cache);
/* A record of `rare_bytes` for the other figures of the call's link. It starts as zeros. */
void *path_cache_rare(struct path_cache *cache, const struct call *call);
/* For the visitor's counted() and batch_timed(). */
void path_cache_add_batch(struct path_cache *cache, const struct walk *walk,
                          const struct batch *batch);
void path_cache_add_spot_check(struct path_cache *cache, const struct walk *walk,
                               const struct batch *batch, const struct call *check);
uint32_t path_cache_find(struct path_cache *cache, struct walk *walk, const struct call *call);

/* For the visitor's enter(). Sets the call's tag, and may change those of its callers. */
WALK_INLINE void path_cache_enter(struct path_cache *cache, struct walk *walk, struct call *call)
{
    uint32_t parent = cache->links[call_caller(walk, call)->tag].home;
    uint32_t hash = (cache->hashes[(uint8_t)call[-1].shown_depth] + call->function) * 0x9e3779b1U;
    uint16_t *recent = &cache->recent[hash >> (32 - PATH_RECENT_BITS)];
    uint32_t index = *recent;

    if (G_UNLIKELY(cache->links[index].parent != parent ||
                   cache->links[index].function != call->function)) {
        index = path_cache_find(cache, walk, call);
        *recent = (uint16_t)index;
    }
    call->tag = index;
    cache->hashes[(uint8_t)call->shown_depth] = hash;
}

/* Adds a call to its link, but not to `totals`. Returns false and adds nothing unless
 * call_is_plain(). */
WALK_INLINE bool path_cache_count(struct path_cache *cache, const struct walk *walk,
                                  const struct call *call, uint32_t rare_flags)
{
    struct path_link *link = &cache->links[call->tag];
    struct duration total = call_total(walk, call);

    if (G_UNLIKELY(!call_is_plain(walk, call, rare_flags)))
        return false;
    link->calls++;
    plain_time_add(&link->self, call->self, -1);
    plain_time_add(&link->outermost, total, call->flags & CALL_OUTERMOST ? -1 : 0);
    return true;
}

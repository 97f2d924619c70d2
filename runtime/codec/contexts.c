/* The stacks of suspended coroutines: a chained hash table of lists of frames, in one pool of nodes
 * that refer to each other by number. Node 0 stands for none. */
#include "parts.h"

#include <string.h>

struct node {
    struct saved_frame saved;
    uint32_t inner; /* The next frame, or the next free node. */
    /* Only in the outermost frame of a stack: */
    uint32_t next_in_bucket;
    uint64_t context;
};

static struct node *node_at(const struct dwell_contexts *contexts, uint32_t number)
{
    return (struct node *)contexts->nodes.data + number - 1;
}

/* The link to the stack saved under `context`, or the end of its bucket's chain. */
static uint32_t *find_link(const struct dwell_contexts *contexts, uint64_t context)
{
    size_t mask = contexts->buckets.bytes / sizeof(uint32_t) - 1;
    uint32_t *link = contexts->buckets.data;

    link += context * UINT64_C(0x9e3779b97f4a7c15) >> 32 & mask;
    while (*link && node_at(contexts, *link)->context != context)
        link = &node_at(contexts, *link)->next_in_bucket;
    return link;
}

static void link_stack(struct dwell_contexts *contexts, uint32_t outermost)
{
    node_at(contexts, outermost)->next_in_bucket = 0;
    *find_link(contexts, node_at(contexts, outermost)->context) = outermost;
}

static bool grow_buckets(struct dwell_contexts *contexts)
{
    struct dwell_buffer old = contexts->buckets;
    struct dwell_buffer grown = {0};
    const uint32_t *chains = old.data;

    if (!dwell_buffer_extend(&grown, old.bytes ? old.bytes * 4 : 4096))
        return false;
    memset(grown.data, 0, grown.bytes);
    contexts->buckets = grown;
    for (size_t i = 0; i < old.bytes / sizeof *chains; i++) {
        for (uint32_t number = chains[i], next; number; number = next) {
            next = node_at(contexts, number)->next_in_bucket;
            link_stack(contexts, number);
        }
    }
    dwell_buffer_release(&old);
    return true;
}

static uint32_t take_node(struct dwell_contexts *contexts)
{
    uint32_t number = contexts->free_node;

    if (number)
        contexts->free_node = node_at(contexts, number)->inner;
    else if (dwell_buffer_extend(&contexts->nodes, sizeof(struct node)))
        number = (uint32_t)(contexts->nodes.bytes / sizeof(struct node));
    return number;
}

void contexts_save(struct dwell_encoder *encoder, uint64_t context)
{
    struct dwell_contexts *contexts = &encoder->track->suspended;
    uint32_t inner = 0;

    contexts_restore(encoder, context, NULL);
    if (contexts->count >= contexts->buckets.bytes / sizeof(uint32_t) && !grow_buckets(contexts))
        encoder->failed = true;
    for (uint32_t depth = encoder->track->depth; depth > 0 && !encoder->failed; depth--) {
        uint32_t number = take_node(contexts);

        encoder->failed = number == 0;
        if (number) {
            *node_at(contexts, number) = (struct node){
                .saved = {track_frames(encoder->track)[depth], frame_origin(encoder, depth)},
                .inner = inner,
                .context = context};
        }
        inner = number;
    }
    if (inner) {
        link_stack(contexts, inner);
        contexts->count++;
    }
}

void contexts_restore(struct dwell_encoder *encoder, uint64_t context,
                      void (*reopen)(struct dwell_encoder *encoder, uint64_t context,
                                     const struct saved_frame *saved))
{
    struct dwell_contexts *contexts = &encoder->track->suspended;
    uint32_t *link = contexts->count ? find_link(contexts, context) : NULL;
    uint32_t number = link ? *link : 0;

    if (!number)
        return;
    *link = node_at(contexts, number)->next_in_bucket;
    contexts->count--;
    while (number) {
        struct node *node = node_at(contexts, number);
        uint32_t inner = node->inner;

        if (reopen)
            reopen(encoder, context, &node->saved);
        node->inner = contexts->free_node;
        contexts->free_node = number;
        number = inner;
    }
}

/* The contexts form a treap, and each has a linked list of frames. Nodes and frames are allocated
 * from two arrays with free lists. */
#include "common/format/encode/contexts.h"

#include "common/format/encode/track.h"

/* Fibers that never finish would otherwise take ever more memory. */
enum { SAVED_FRAMES_MAX = 1 << 20 };

enum side { LOWER, HIGHER };

static uint64_t mix(uint64_t value)
{
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    return (value ^ value >> 29) * UINT64_C(0xd6e8feb86659fd93);
}

static bool precedes(const struct context *one, const struct context *other)
{
    return one->stack != other->stack ? one->stack < other->stack : one->shape < other->shape;
}

static uint32_t *find_link(struct dwell_contexts *contexts, const struct context *key)
{
    uint32_t *link = &contexts->root;

    while (*link) {
        struct context *node = context_at(contexts, *link);

        if (node->stack == key->stack && node->shape == key->shape)
            break;
        link = &node->children[precedes(node, key)];
    }
    return link;
}

/* A node's priority is the hash of its number. */
static void insert(struct dwell_contexts *contexts, uint32_t number)
{
    struct context *added = context_at(contexts, number);
    uint32_t *ends[] = {&added->children[LOWER], &added->children[HIGHER]};
    uint32_t *link = &contexts->root;
    uint32_t rest;

    while (*link && mix(*link) > mix(number)) {
        struct context *node = context_at(contexts, *link);

        link = &node->children[precedes(node, added)];
    }
    for (rest = *link, *link = number; rest;) {
        struct context *node = context_at(contexts, rest);
        enum side side = precedes(node, added) ? LOWER : HIGHER;

        *ends[side] = rest;
        ends[side] = &node->children[!side];
        rest = *ends[side];
    }
    *ends[LOWER] = *ends[HIGHER] = 0;
}

static void unlink_node(struct dwell_contexts *contexts, const struct context *removed)
{
    uint32_t *link = find_link(contexts, removed);
    uint32_t rest[] = {removed->children[LOWER], removed->children[HIGHER]};

    while (rest[LOWER] && rest[HIGHER]) {
        enum side side = mix(rest[LOWER]) > mix(rest[HIGHER]) ? LOWER : HIGHER;

        *link = rest[side];
        link = &context_at(contexts, rest[side])->children[!side];
        rest[side] = *link;
    }
    *link = rest[LOWER] | rest[HIGHER];
}

static uint32_t take_node(struct dwell_contexts *contexts)
{
    uint32_t number = contexts->free_node;

    if (number)
        contexts->free_node = context_at(contexts, number)->children[LOWER];
    else if (dwell_buffer_extend(&contexts->nodes, sizeof(struct context)))
        number = (uint32_t)(contexts->nodes.bytes / sizeof(struct context));
    return number;
}

static uint32_t take_frame(struct dwell_contexts *contexts)
{
    uint32_t number = contexts->free_frame;

    if (number)
        contexts->free_frame = saved_frame_at(contexts, number)->inner;
    else if (dwell_buffer_extend(&contexts->frames, sizeof(struct saved_frame)))
        number = (uint32_t)(contexts->frames.bytes / sizeof(struct saved_frame));
    return number;
}

static uint32_t add_context(struct dwell_encoder *encoder, uint32_t first, struct context context)
{
    struct dwell_track *track = encoder->track;
    struct dwell_contexts *contexts = &track->suspended;
    uint32_t number;

    for (uint32_t depth = track->depth; depth >= first; depth--) {
        if (!(number = take_frame(contexts)))
            return 0;
        *saved_frame_at(contexts, number) = (struct saved_frame){
            track_frames(track)[depth], frame_origin(encoder, depth), context.outermost};
        context.outermost = number;
        context.depth++;
    }
    if (!(number = take_node(contexts)))
        return 0;
    *context_at(contexts, number) = context;
    contexts->frame_count += context.depth;
    insert(contexts, number);
    return number;
}

void contexts_save(struct dwell_encoder *encoder, uint32_t first, struct context context)
{
    struct dwell_track *track = encoder->track;
    struct dwell_contexts *contexts = &track->suspended;
    struct context *saved;
    uint32_t number;

    for (uint32_t depth = first; depth <= track->depth; depth++) {
        struct dwell_slot frame = track_frames(track)[depth];

        context.shape = mix(context.shape + (frame.what >> DWELL_SLOT_TAG_SHIFT)) +
                        dwell_slot_stack(frame.when);
    }
    number = *find_link(contexts, &context);
    if (!number && !(number = add_context(encoder, first, context))) {
        encoder->failed = true;
        return;
    }
    saved = context_at(contexts, number);
    saved->serial = ++contexts->saves;
    saved->copies += saved->copies < UINT32_MAX;
    saved->last_return = context.last_return;
    saved->is_noted = context.is_noted;
    saved->was_ended = context.was_ended;
}

void contexts_forget(struct dwell_contexts *contexts, uint32_t number)
{
    struct context *context = context_at(contexts, number);

    if (--context->copies > 0)
        return;
    unlink_node(contexts, context);
    for (uint32_t frame = context->outermost, inner; frame; frame = inner) {
        inner = saved_frame_at(contexts, frame)->inner;
        saved_frame_at(contexts, frame)->inner = contexts->free_frame;
        contexts->free_frame = frame;
    }
    contexts->frame_count -= context->depth;
    context->children[LOWER] = contexts->free_node;
    contexts->free_node = number;
}

void contexts_trim(struct dwell_contexts *contexts)
{
    uint32_t count = (uint32_t)(contexts->nodes.bytes / sizeof(struct context));

    /* Each round drops the contexts from the older half of the saves that remain. */
    while (contexts->frame_count > SAVED_FRAMES_MAX) {
        contexts->trimmed += (contexts->saves - contexts->trimmed + 1) / 2;
        for (uint32_t number = 1; number <= count; number++) {
            struct context *context = context_at(contexts, number);

            if (context->copies > 0 && context->serial <= contexts->trimmed) {
                context->copies = 1;
                contexts_forget(contexts, number);
            }
        }
    }
}

uint32_t contexts_at_or_above(const struct dwell_contexts *contexts, uint64_t stack)
{
    uint32_t found = 0;

    for (uint32_t number = contexts->root; number;) {
        const struct context *node = context_at(contexts, number);

        found = node->stack >= stack ? number : found;
        number = node->children[node->stack < stack];
    }
    return found;
}

uint32_t contexts_before(const struct dwell_contexts *contexts, uint32_t limit)
{
    uint32_t found = 0;

    for (uint32_t number = contexts->root; number;) {
        const struct context *node = context_at(contexts, number);
        bool is_before = !limit || precedes(node, context_at(contexts, limit));

        found = is_before ? number : found;
        number = node->children[is_before];
    }
    return found;
}

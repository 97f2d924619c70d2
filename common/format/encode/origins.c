#include "common/format/encode/origins.h"

#include <string.h>

enum { INDEX_ENTRIES_MIN = 256, INDEX_SPARSENESS = 8 };

static uint64_t key_of(const struct dwell_origin *origin)
{
    return origin_key(origin->address, origin->caller, origin->hook + origin->is_unwound,
                      origin->epoch);
}

static void rebuild_index(struct dwell_encoder *encoder, size_t origin_count)
{
    const struct dwell_origin *origins = encoder->origins.data;
    size_t entries = INDEX_ENTRIES_MIN;

    while (entries < origin_count * INDEX_SPARSENESS)
        entries *= 2;
    if (!dwell_buffer_reserve(&encoder->index, entries * sizeof(struct index_entry))) {
        encoder->failed = true;
        return;
    }
    encoder->index.bytes = entries * sizeof(struct index_entry);
    memset(encoder->index.data, 0, encoder->index.bytes);
    for (size_t i = 0; i < encoder->origins.bytes / sizeof *origins; i++) {
        uint64_t key = key_of(&origins[i]);

        *index_find(encoder->index.data, index_mask(encoder), key) = (struct index_entry){key, i};
    }
}

void origins_clear(struct dwell_encoder *encoder)
{
    /* The next block is likely to have as many origins as the last. */
    size_t expected = encoder->origins.bytes / sizeof(struct dwell_origin);

    encoder->origins.bytes = 0;
    rebuild_index(encoder, expected);
}

uint32_t origins_add(struct dwell_encoder *encoder, const struct dwell_origin *origin)
{
    size_t count = encoder->origins.bytes / sizeof *origin;
    uint64_t key = key_of(origin);
    struct index_entry *entry;

    if (encoder->failed)
        return 0;
    entry = index_find(encoder->index.data, index_mask(encoder), key);
    if (entry->key != 0)
        return entry->origin % INDEX_STARTS_STACK;
    if (count == DWELL_ORIGINS_MAX ||
        !dwell_buffer_append(&encoder->origins, origin, sizeof *origin)) {
        encoder->failed = true;
        return 0;
    }
    *entry = (struct index_entry){key, count};
    if (count * (INDEX_SPARSENESS / 2) > index_mask(encoder))
        rebuild_index(encoder, count);
    return (uint32_t)count;
}

void origins_mark_stack_start(struct dwell_encoder *encoder, const struct dwell_origin *origin)
{
    if (!encoder->failed)
        index_find(encoder->index.data, index_mask(encoder), key_of(origin))->origin |=
            INDEX_STARTS_STACK;
}

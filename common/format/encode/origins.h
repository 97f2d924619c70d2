/* The table of a block's origins, and the hash index that gives the number of each. */
#pragma once

#include "common/format/encoder.h"

enum {
    /* So many origins have an op of their own. The rest need DWELL_OP_ENTER_WIDE. */
    ORIGINS_NARROW = 0x10000 - DWELL_OP_ENTER,
    /* Set in an index entry's `origin` if a call of the function may start a fiber. That puts it
     * past ORIGINS_NARROW, so the fast loop in chunk.c leaves such calls to switches.c. */
    INDEX_STARTS_STACK = DWELL_ORIGINS_MAX,
};

struct index_entry {
    uint64_t key; /* 0 if free */
    uint64_t origin;
};

static inline uint64_t origin_site_key(uint64_t caller, uint64_t hook)
{
    return caller * UINT64_C(0xa0761d6478bd642f) + hook * UINT64_C(0xe7037ed1a0b428db);
}

static inline uint64_t origin_key(uint64_t address, uint64_t caller, uint64_t hook, uint32_t epoch)
{
    return address + (epoch + UINT64_C(1)) * UINT64_C(0xd6e8feb86659fd93) +
           origin_site_key(caller, hook);
}

/* The entry that has `key`, or the free one where it belongs. */
static inline struct index_entry *index_find(struct index_entry *entries, size_t mask, uint64_t key)
{
    /* Counting in bytes saves a shift in the fast loop of chunk.c. */
    size_t byte_mask = mask * sizeof *entries;
    size_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> 36 & byte_mask;
    struct index_entry *entry = (void *)((char *)entries + at);

    while (__builtin_expect(entry->key != key, 0) && entry->key != 0)
        entry = entry == entries + mask ? entries : entry + 1;
    return entry;
}

static inline size_t index_mask(const struct dwell_encoder *encoder)
{
    return encoder->index.bytes / sizeof(struct index_entry) - 1;
}

void origins_clear(struct dwell_encoder *encoder);
/* Returns the number of the origin, which is added unless the table has it. */
uint32_t origins_add(struct dwell_encoder *encoder, const struct dwell_origin *origin);
void origins_mark_stack_start(struct dwell_encoder *encoder, const struct dwell_origin *origin);

/* The checksum that the current format is written with. verify.h checks it, and that of format
 * 1. */
#pragma once

#include "common/format/format.h"

#include <stddef.h>

/* XXH3 with 64 bits. It detects damage, not forgery, and allocates nothing. */
uint64_t dwell_checksum(uint64_t seed, const void *data, size_t bytes);

static inline uint64_t dwell_record_checksum(const struct dwell_record *record, const void *head)
{
    uint64_t fields = dwell_checksum(0, record, offsetof(struct dwell_record, checksum));
    return dwell_checksum(fields, head, record->head_bytes);
}

/* Names a process among those of a run. `boot` is as in struct dwell_instance. */
static inline uint64_t dwell_pid_key(uint64_t boot, uint64_t pid_namespace, uint32_t pid)
{
    const uint64_t parts[] = {boot, pid_namespace, pid};

    return dwell_checksum(0, parts, sizeof parts);
}

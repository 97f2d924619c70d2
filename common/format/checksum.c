#include "common/format/checksum.h"

/* Inlined, so that the runtime needs no further library. */
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t dwell_checksum(uint64_t seed, const void *data, size_t bytes)
{
    return XXH3_64bits_withSeed(data, bytes, seed);
}

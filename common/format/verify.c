#include "common/format/verify.h"

#include "common/format/checksum.h"

#include <string.h>

enum { LANES = 4 };

static uint64_t mix(uint64_t state, uint64_t word)
{
    state = (state ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return state ^ state >> 29;
}

static uint64_t format_1_checksum(uint64_t seed, const void *data, size_t bytes)
{
    const unsigned char *next = data;
    uint64_t lanes[LANES] = {1, 2, 3, 4};
    uint64_t words[LANES];
    uint64_t sum = mix(seed, bytes);

    for (; bytes >= sizeof words; bytes -= sizeof words, next += sizeof words) {
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i++) {
            memcpy(&words[i], next + i * sizeof words[i], sizeof words[i]);
            lanes[i] = mix(lanes[i], words[i]);
        }
    }
    memset(words, 0, sizeof words);
    if (bytes > 0)
        memcpy(words, next, bytes);
    for (size_t i = 0; i < LANES; i++)
        sum = mix(sum, mix(lanes[i], words[i]));
    return sum;
}

uint64_t dwell_format_checksum(uint32_t version, uint64_t seed, const void *data, size_t bytes)
{
    return version == 1 ? format_1_checksum(seed, data, bytes) : dwell_checksum(seed, data, bytes);
}

bool dwell_checksum_matches(uint64_t checksum, const void *data, size_t bytes)
{
    return checksum == dwell_checksum(0, data, bytes) ||
           checksum == format_1_checksum(0, data, bytes);
}

bool dwell_record_is_intact(const struct dwell_record *record, const void *head)
{
    uint64_t fields = format_1_checksum(0, record, offsetof(struct dwell_record, checksum));

    return record->checksum == dwell_record_checksum(record, head) ||
           record->checksum == format_1_checksum(fields, head, record->head_bytes);
}

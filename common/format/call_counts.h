/* Counts the calls in a block without following its stack, for --keep-last. */
#pragma once

#include "common/base/cursor.h"
#include "common/format/format.h"

/* For an extension, `values` are its kind and the length of `bytes`. */
struct dwell_arguments {
    uint64_t values[2];
    uint8_t bytes[1 << DWELL_EXTENSION_SHIFT];
};

/* Reads the arguments of an op below DWELL_OP_ENTER. */
void dwell_take_arguments(uint32_t op, struct cursor *args, struct dwell_arguments *arguments);
/* Adds the calls of the first `steps` steps, timed or counted, to `calls`, which has a number for
 * each of `origins`. Returns how many of them were only counted. Damaged steps are skipped. */
uint64_t dwell_count_calls(const uint16_t *ops, uint32_t steps, struct cursor args, uint64_t *calls,
                           uint32_t origins);

/* Where the bytes of an object are. An object may lie in memory, or be spread over registers. A
 * byte that no part covers is unknown, and so is every place that is made from it. */
#pragma once

#include "common/format/value_plan.h"

#include <stdbool.h>

enum { STORAGE_PARTS_MAX = 8 };

struct storage_part {
    uint64_t offset, bytes; /* Within the object. */
    bool is_in_memory;      /* `place` gives the address of the bytes, not the bytes. */
    struct dwell_place place;
};

struct storage {
    struct storage_part parts[STORAGE_PARTS_MAX];
    unsigned count;
    uint64_t first_bit; /* Where the field of interest begins. */
};

struct dwell_place place_at(enum dwell_base base, uint64_t number);
struct dwell_place place_add(struct dwell_place place, int64_t offset);

struct storage storage_in_memory(struct dwell_place address);
void storage_add(struct storage *storage, struct storage_part part);
/* The field that begins `bits` further on. */
struct storage storage_advance(struct storage storage, uint64_t bits);

struct dwell_place storage_read(const struct storage *storage, uint64_t bits);
struct dwell_place storage_address(const struct storage *storage);

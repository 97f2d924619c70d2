#include "values/storage.h"

#include <stddef.h>

static const struct dwell_place unknown = {.base = DWELL_BASE_NONE};

struct dwell_place place_at(enum dwell_base base, uint64_t number)
{
    return (struct dwell_place){.base = base, .number = number, .last_load_bytes = 8, .bits = 64};
}

static bool is_whole(const struct dwell_place *place)
{
    return place->base != DWELL_BASE_NONE && place->bits == 64;
}

struct dwell_place place_add(struct dwell_place place, int64_t offset)
{
    int32_t *last = &place.offsets[place.loads];

    return is_whole(&place) && !__builtin_add_overflow(*last, offset, last) ? place : unknown;
}

struct storage storage_in_memory(struct dwell_place address)
{
    return (struct storage){{{.bytes = UINT64_MAX, .is_in_memory = true, .place = address}}, 1, 0};
}

void storage_add(struct storage *storage, struct storage_part part)
{
    if (storage->count < STORAGE_PARTS_MAX)
        storage->parts[storage->count++] = part;
}

struct storage storage_advance(struct storage storage, uint64_t bits)
{
    storage.first_bit += bits;
    return storage;
}

static const struct storage_part *find_part(const struct storage *storage, uint64_t bits)
{
    uint64_t first = storage->first_bit / 8, end = (storage->first_bit + bits + 7) / 8;

    for (const struct storage_part *part = storage->parts; part < storage->parts + storage->count;
         part++) {
        if (part->offset <= first && end - part->offset <= part->bytes)
            return part;
    }
    return NULL;
}

struct dwell_place storage_address(const struct storage *storage)
{
    const struct storage_part *part = find_part(storage, 8);

    if (!part || !part->is_in_memory)
        return unknown;
    return place_add(part->place, (int64_t)(storage->first_bit / 8 - part->offset));
}

struct dwell_place storage_read(const struct storage *storage, uint64_t bits)
{
    const struct storage_part *part = bits > 0 && bits <= 64 ? find_part(storage, bits) : NULL;

    if (!part)
        return unknown;

    struct dwell_place place = part->is_in_memory ? storage_address(storage) : part->place;
    uint64_t first_bit =
        part->is_in_memory ? storage->first_bit % 8 : storage->first_bit - part->offset * 8;

    if (!is_whole(&place) || first_bit + bits > 64 ||
        (part->is_in_memory && place.loads == DWELL_LOADS_MAX))
        return unknown;
    if (part->is_in_memory) {
        place.loads++;
        place.last_load_bytes = (first_bit + bits + 7) / 8;
    }
    place.first_bit = first_bit;
    place.bits = bits;
    return place;
}

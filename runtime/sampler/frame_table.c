#include "sampler/frame_table.h"

#include "common/base/search.h"

#include <string.h>

/* The head of .eh_frame_hdr as linkers write it. Offsets are from the head, except for `frames`. */
struct table {
    uint8_t version, encodings[3];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t start, entry;
    } functions[];
};

static uintptr_t function_start(const void *table, size_t index)
{
    return (uintptr_t)table + (uintptr_t)((const struct table *)table)->functions[index].start;
}

bool frame_table_find(const struct dl_find_object *object, uintptr_t address,
                      struct cfi_entry *entry)
{
    static const uint8_t usual[] = {1, 0x1b, 0x03, 0x3b};
    const struct table *table = object->dlfo_eh_frame;
    const uint8_t *frames, *found, *end = object->dlfo_map_end;

    if (!table || memcmp(table, usual, sizeof usual) != 0 || table->count == 0)
        return false;
    frames = (const uint8_t *)&table->frames + table->frames;
    found = (const uint8_t *)table +
            table->functions[search_last_up_to(address, table, table->count, function_start)].entry;
    /* Where segments lie apart, the loader gives only the one with the code. */
    end = end > found ? end : (const uint8_t *)UINTPTR_MAX;

    struct cfi cfi = {frames, (size_t)(end - frames), (uintptr_t)frames, {0}};

    return cfi_read(&cfi, (size_t)(found - frames), entry) && entry->start <= address &&
           address < entry->end;
}

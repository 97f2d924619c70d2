#include "store/saved_calls.h"

#include "modules/modules.h"
#include "os/hash_table.h"

enum { BUCKET_BITS = 14 };

struct saved {
    uint64_t address, calls;
    uint32_t epoch; /* That of its module, so that later libraries add no entries. */
};

static PER_PROCESS struct {
    struct dwell_buffer entries, next;
    _Atomic uint32_t *buckets;
} table;

static struct saved *find_or_add(uint64_t address, uint32_t epoch)
{
    size_t count = table.entries.bytes / sizeof(struct saved);
    struct hash_table by_address;
    struct saved *entry;

    if (!dwell_buffer_reserve(&table.next, (count + 1) * sizeof *by_address.next) ||
        (!table.buckets && !(table.buckets = os_map(sizeof *table.buckets << BUCKET_BITS))))
        return NULL;
    by_address = (struct hash_table){table.buckets, table.next.data, BUCKET_BITS};
    FOR_EACH_CANDIDATE (number, &by_address, address + epoch) {
        entry = (struct saved *)table.entries.data + number - 1;
        if (entry->address == address && entry->epoch == epoch)
            return entry;
    }
    if (!(entry = dwell_buffer_extend(&table.entries, sizeof *entry)))
        return NULL;
    *entry = (struct saved){address, 0, epoch};
    hash_table_add(&by_address, address + epoch, (uint32_t)count + 1);
    return entry;
}

bool saved_calls_add(const struct dwell_origin *origins, const uint64_t *calls, uint32_t count)
{
    const struct module *module = NULL;

    for (uint32_t i = 0; i < count; i++) {
        struct saved *entry;

        if (!module || !module_covers(module, origins[i].address) ||
            origins[i].epoch != origins[i - 1].epoch)
            module = modules_find(origins[i].address, origins[i].epoch);
        if (!module || calls[i] == 0 || origins[i].is_unwound)
            continue;
        if (!(entry = find_or_add(origins[i].address, module->record.epoch)))
            return false;
        entry->calls += calls[i];
    }
    return true;
}

bool saved_calls_pack(struct dwell_buffer *record)
{
    const struct saved *entries = table.entries.data;
    uint64_t address = 0;

    for (size_t i = 0; i < table.entries.bytes / sizeof *entries; i++) {
        uint8_t bytes[3 * DWELL_VARINT_BYTES_MAX], *end;

        end = dwell_put_varint(bytes, dwell_zigzag(entries[i].address - address));
        end = dwell_put_varint(end, entries[i].epoch);
        end = dwell_put_varint(end, entries[i].calls);
        if (!dwell_buffer_append(record, bytes, (size_t)(end - bytes)))
            return false;
        address = entries[i].address;
    }
    return true;
}

bool saved_calls_exist(void)
{
    return table.entries.bytes > 0;
}

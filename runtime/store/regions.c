#include "store/regions.h"

#include "os/hash_table.h"
#include "store/loss.h"
#include "store/store.h"

#include <string.h>

enum { BUCKET_BITS = 15 };
/* The last number is shared by all the names that come after the limit is reached. */
enum { OVERFLOW = DWELL_REGION_LIMIT - 1 };

static INHERITED const char *names[DWELL_REGION_LIMIT] = {0};
static INHERITED _Atomic uint32_t buckets[1 << BUCKET_BITS];
static INHERITED uint32_t next_in_chain[DWELL_REGION_LIMIT];
static const struct hash_table numbers_by_name = {buckets, next_in_chain, BUCKET_BITS};
static INHERITED uint32_t count;
static PER_PROCESS uint32_t written;

static uint32_t find_number(const char *name)
{
    FOR_EACH_CANDIDATE (number, &numbers_by_name, hash_string(name, DWELL_TEXT_BYTES_MAX)) {
        if (strncmp(names[number], name, DWELL_TEXT_BYTES_MAX) == 0)
            return number;
    }
    return 0;
}

void regions_write(void)
{
    for (; written < count; written++) {
        uint32_t number = written + 1;

        loss_stop_on_error(
            store_append(DWELL_RECORD_REGION, &number, sizeof number, names[number]));
    }
}

void regions_add(void *name)
{
    TEXT(cut, DWELL_TEXT_BYTES_MAX + 1);

    if (find_number(name) || count == OVERFLOW)
        return;
    text_add(&cut, count + 1 == OVERFLOW ? "(too many region names)" : name);
    names[count + 1] = arena_string(cut.start);
    if (!names[count + 1])
        return;
    count++;
    regions_write();
    if (count != OVERFLOW)
        hash_table_add(&numbers_by_name, hash_string(cut.start, DWELL_TEXT_BYTES_MAX), count);
}

uint32_t regions_look_up(const char *name)
{
    uint32_t number = find_number(name);

    return number == 0 && names[OVERFLOW] ? OVERFLOW : number;
}

const char *regions_name(uint32_t number)
{
    return names[number];
}

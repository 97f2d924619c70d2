#include "store/regions.h"

#include "os/os.h"
#include "store/loss.h"
#include "store/store.h"

#include <string.h>

enum { BUCKETS = 2 * DWELL_REGION_LIMIT, OVERFLOW = DWELL_REGION_LIMIT - 1 };

static INHERITED const char *names[DWELL_REGION_LIMIT] = {0};
static INHERITED _Atomic uint16_t buckets[BUCKETS];
static INHERITED uint32_t count;
static PER_PROCESS uint32_t written;

/* The acquire shows the name. It pairs with the release in regions_add(). */
static uint32_t load_number(_Atomic uint16_t *entry)
{
    return atomic_load_explicit(entry, memory_order_acquire);
}

static bool has_name(uint32_t number, const char *name)
{
    return number != 0 && strncmp(names[number], name, DWELL_TEXT_BYTES_MAX) == 0;
}

/* The bucket that has the name, or the empty one where it belongs. */
static _Atomic uint16_t *find_bucket(const char *name)
{
    uint32_t hash = 0;

    for (size_t i = 0; name[i] && i < DWELL_TEXT_BYTES_MAX; i++)
        hash = (hash + (unsigned char)name[i]) * 0x9e3779b1U;
    for (hash >>= 16; load_number(&buckets[hash]) && !has_name(load_number(&buckets[hash]), name);)
        hash = (hash + 1) % BUCKETS;
    return &buckets[hash];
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
    _Atomic uint16_t *bucket = find_bucket(name);
    TEXT(cut, DWELL_TEXT_BYTES_MAX + 1);

    if (load_number(bucket) || count == OVERFLOW)
        return;
    text_add(&cut, count + 1 == OVERFLOW ? "(too many region names)" : name);
    names[count + 1] = arena_string(cut.start);
    if (!names[count + 1])
        return;
    count++;
    regions_write();
    if (count != OVERFLOW)
        atomic_store_explicit(bucket, (uint16_t)count, memory_order_release);
}

uint32_t regions_look_up(const char *name)
{
    uint32_t number = load_number(find_bucket(name));

    return number == 0 && names[OVERFLOW] ? OVERFLOW : number;
}

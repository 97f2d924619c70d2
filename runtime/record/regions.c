#include "record/regions.h"

#include "drain/store.h"
#include "dwell/text.h"
#include "modules/modules.h"
#include "process/session.h"
#include "record/visit.h"

#include <string.h>

enum {
    BUCKETS = 2 * DWELL_REGION_LIMIT,
    RECENT = 1024,
    NUMBER_BITS = 16,
    OVERFLOW = DWELL_REGION_LIMIT - 1
};

static const char *names[DWELL_REGION_LIMIT] = {0};
static _Atomic uint16_t buckets[BUCKETS];
/* The address of a text, above its number if it is a literal. One word, so it needs no ordering. */
static _Atomic uint64_t recent[RECENT];
static uint32_t count, written;

/* The acquire shows the name. It pairs with the release in add_name(). */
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

        store_append(DWELL_RECORD_REGION, &number, sizeof number, names[number]);
    }
}

void regions_forget_written(void)
{
    written = 0;
}

/* On the drain thread, which is the only writer. */
static void add_name(void *name)
{
    _Atomic uint16_t *bucket = find_bucket(name);
    TEXT(cut, DWELL_TEXT_BYTES_MAX + 1);

    if (load_number(bucket) || count == OVERFLOW)
        return;
    text_add(&cut, count + 1 == OVERFLOW ? "(too many region names)" : name);
    names[count + 1] = keep_string(cut.start);
    if (!names[count + 1])
        return;
    count++;
    regions_write();
    if (count != OVERFLOW)
        atomic_store_explicit(bucket, (uint16_t)count, memory_order_release);
}

static void ask_drain(void *name)
{
    if (session_await_running())
        session_call_drain(add_name, name);
}

static __attribute__((noinline)) uint32_t find_by_text(const char *name)
{
    uint32_t number = load_number(find_bucket(name));

    if (number == 0 && !names[OVERFLOW]) {
        visit_aside(ask_drain, (char *)name);
        number = load_number(find_bucket(name));
    }
    return number ? number : OVERFLOW;
}

uint32_t regions_find(const char *name)
{
    _Atomic uint64_t *remembered = &recent[(uintptr_t)name % RECENT];
    uint64_t entry = atomic_load_explicit(remembered, memory_order_relaxed);
    bool is_known = entry >> NUMBER_BITS == (uintptr_t)name;
    uint32_t number = is_known ? (uint16_t)entry : 0;

    if (likely(number != 0))
        return number;
    number = find_by_text(name);
    if (!is_known) {
        entry = (uint64_t)(uintptr_t)name << NUMBER_BITS;
        atomic_store_explicit(remembered,
                              modules_hold_constant((uintptr_t)name) ? entry | number : entry,
                              memory_order_relaxed);
    }
    return number;
}

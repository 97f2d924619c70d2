/* Binary search of items that are sorted by an address. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The index of the last item whose address is at most `address`, or 0 if there is none. */
static inline size_t search_last_up_to(uintptr_t address, const void *items, size_t count,
                                       uintptr_t (*address_of)(const void *items, size_t index))
{
    size_t low = 0;

    for (size_t high = count; high - low > 1;) {
        size_t middle = (low + high) / 2;

        *(address_of(items, middle) <= address ? &low : &high) = middle;
    }
    return low;
}

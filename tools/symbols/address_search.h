/* Binary search in an array whose elements begin with a uint64_t address, and are sorted by it. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* How many elements have an address of at most `address`. */
static inline guint count_up_to_address(GArray *sorted, uint64_t address)
{
    size_t element_bytes = g_array_get_element_size(sorted);
    guint low = 0, high = sorted->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (*(const uint64_t *)(sorted->data + middle * element_bytes) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* What GLib lacks for sorted arrays. */
#pragma once

#include <glib.h>
#include <string.h>

/* Orders an array of strings. */
static inline int compare_string_pointers(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* How many elements come before `key`, or equal it. `compare` gets an element and the key. */
static inline guint count_up_to(const GArray *sorted, const void *key, GCompareFunc compare)
{
    size_t element_bytes = g_array_get_element_size((GArray *)sorted);
    guint low = 0, high = sorted->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;

        if (compare(sorted->data + middle * element_bytes, key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#include "analysis/paths/rearrange.h"

#include <glib.h>
#include <string.h>

void rearrange(void *items, size_t item_bytes, uint32_t *places, uint32_t count)
{
    g_autofree void *spare = g_malloc(item_bytes);

    for (uint32_t i = 0; i < count; i++) {
        char *here = (char *)items + i * item_bytes;

        for (uint32_t place; (place = places[i]) != i;) {
            char *there = (char *)items + place * item_bytes;

            memcpy(spare, there, item_bytes);
            memcpy(there, here, item_bytes);
            memcpy(here, spare, item_bytes);
            places[i] = places[place];
            places[place] = place;
        }
    }
}

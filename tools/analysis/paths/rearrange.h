/* Reorders an array in place. A tree can have millions of nodes, too many for a second copy. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Moves item i to index `places[i]`. Overwrites `places`. */
void rearrange(void *items, size_t item_bytes, uint32_t *places, uint32_t count);

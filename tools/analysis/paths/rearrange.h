/* Puts the nodes of a tree in order without a second copy, which for millions would matter. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Moves item i to `places[i]`. Afterwards `places` means nothing. */
void rearrange(void *items, size_t item_bytes, uint32_t *places, uint32_t count);

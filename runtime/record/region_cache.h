/* Finds the number of a region's name quickly, by the address of its text. */
#pragma once

#include <stdint.h>

/* Never returns 0. A new name is in the trace before this returns. */
uint32_t region_cache_find(const char *name);

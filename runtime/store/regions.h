/* Numbers the names of regions. Names are compared by their text and not by their address, so the
 * program may pass a buffer that it reuses. */
#pragma once

#include <stdint.h>

/* The name's number, or 0 if the name must be added first. Any thread may call it. */
uint32_t regions_look_up(const char *name);
/* NULL for a number that no name has. */
const char *regions_name(uint32_t number);

/* Only for the drain, which is the only writer. regions_write() appends the names that the process
 * file lacks, which in a forked child is all of them. */
void regions_add(void *name);
void regions_write(void);

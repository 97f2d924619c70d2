/* The names of regions. A name is known by its text, so it may live in a buffer that changes. */
#pragma once

#include <stdint.h>

/* The name's number, or 0 if it must be added first. From any thread. */
uint32_t regions_look_up(const char *name);

/* For the drain, which is the only writer. The second writes the names that the process file lacks.
 */
void regions_add(void *name);
void regions_write(void);

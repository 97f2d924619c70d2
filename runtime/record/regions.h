/* The names of regions. A name is known by its text, so it may live in a buffer that changes. */
#pragma once

#include <stdint.h>

/* The name's number, which is not 0. A new name is in the trace before this returns. */
uint32_t regions_find(const char *name);
/* For the drain: writes the names that the process file lacks. */
void regions_write(void);
/* In a child process, whose file is new. */
void regions_forget_written(void);

/* The functions that stand between the program and glibc's locks, under --locks. They are not
 * exported: see rebind.h. Each gives the result that glibc's function would. */
#pragma once

#include <stddef.h>

struct wrapper {
    const char *name;
    void *function;
    void **real; /* Set it before the function is called. */
};

extern const struct wrapper wrappers[];
extern const size_t wrapper_count;

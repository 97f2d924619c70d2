#pragma once

#include <stdint.h>

/* Called by the wrappers of dlsym() and dlvsym() in arch/, which then jump to the function that
 * these return. It must see the program's own return address. */
void *dlsym_prepare(void *handle, uintptr_t caller);
void *dlvsym_prepare(void *handle, uintptr_t caller);

/* Once, at the start. */
void loading_start(void);

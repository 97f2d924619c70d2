/* Notices libraries as they are loaded and unloaded. */
#pragma once

#include <stdint.h>

/* Called by the wrappers of dlsym() and dlvsym() in dlsym_*.S, which then jump to the function that
 * these return. A jump, because that function must see the program's own return address. */
void *dlsym_prepare(void *handle, uintptr_t caller);
void *dlvsym_prepare(void *handle, uintptr_t caller);

/* Once, at the start. */
void loading_start(void);

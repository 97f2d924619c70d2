/* A vfork child runs as the parent's thread, so its calls go to that thread's ring. The frames that
 * it leaves open must end when it does. */
#pragma once

#include <stdint.h>

/* Called by the vfork wrapper in vfork_*.S, which then jumps to the function that this returns. */
void *vfork_prepare(uintptr_t stack);

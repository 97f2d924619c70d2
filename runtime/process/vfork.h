/* A vfork child runs as the parent's thread, so its calls go to that thread's ring. The frames that
 * it leaves open must end when it does. */
#pragma once

#include "record/ring.h"

/* Called by the vfork wrapper in arch/, which then jumps to the function that this returns. */
void *vfork_prepare(uintptr_t stack);
/* In the child, around exec or _exit. */
void vfork_set_child_gone(bool is_gone);
/* At the start of the parent's next visit. */
void vfork_end_child_frames(struct ring *ring);

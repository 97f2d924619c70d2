/* Notes the moment at which a thread switches stacks. */
#pragma once

#include <stdint.h>

/* `stack` is the stack pointer of the function that switches. The second takes what the first gave
 * on that stack. */
const void *switches_note_suspend(uintptr_t stack);
void switches_note_resume(uintptr_t stack, const void *thread);

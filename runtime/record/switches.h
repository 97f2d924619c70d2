/* Notes the moment at which a thread switches stacks. */
#pragma once

#include <stdint.h>

/* `stack` is the stack pointer of the function that switches. Pass switches_note_resume() what
 * switches_note_suspend() returned on the same stack, so that it can tell a change of thread. */
const void *switches_note_suspend(uintptr_t stack);
void switches_note_resume(uintptr_t stack, const void *thread);

/* Notes the moment at which a thread switches stacks, where a shared library does it.
 *
 * The encoder finds every switch by itself, but only between two events. */
#pragma once

#include "modules/binding.h"

/* Sends the module's calls of Boost.Context through the runtime. Needs the loader's lock. */
void fibers_bind(struct module *module);

/* `stack` is the stack pointer of the function that switches. The second takes what the first gave
 * on that stack. */
const void *fibers_note_suspend(uintptr_t stack);
void fibers_note_resume(uintptr_t stack, const void *thread);

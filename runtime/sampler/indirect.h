/* Names the code that glibc's indirect functions have chosen, such as that of memcpy(). It has no
 * symbol of its own without a debug file, and no familiar one with it. */
#pragma once

#include <link.h>

/* Once, at the start. */
void indirect_resolve(void);
/* The entry in .dynsym of the function that has chosen the code from `start` to `end`, or NULL. */
const ElfW(Sym) * indirect_find(uintptr_t start, uintptr_t end);

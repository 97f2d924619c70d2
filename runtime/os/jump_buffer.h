/* Reads the stack pointer that setjmp() has saved.
 *
 * glibc mangles the pointer: it takes an exclusive or with a secret, and rotates the result. The
 * secret's location and the rotation are private to glibc and have changed between releases, so the
 * runtime measures both. */
#pragma once

#include <setjmp.h>
#include <stdint.h>

/* Learns the mangling from libc's _setjmp(). If libc mangles in some other way, no buffer can be
 * read. */
void jump_buffer_probe(int (*save)(struct __jmp_buf_tag *buffer));
/* Returns 0 if the buffer cannot be read. */
uintptr_t jump_buffer_stack(const struct __jmp_buf_tag *buffer);

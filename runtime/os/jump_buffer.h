/* Reads the stack pointer that setjmp() has saved.
 *
 * glibc mangles it: an exclusive or with a secret, then a rotation. Where the secret is kept and
 * how far the result is rotated are private to glibc, and have changed. So both are measured. */
#pragma once

#include <setjmp.h>
#include <stdint.h>

/* Learns the mangling from libc's _setjmp(). If it is of another kind, no buffer can be read. */
void jump_buffer_probe(int (*save)(struct __jmp_buf_tag *buffer));
/* Returns 0 if the buffer cannot be read. */
uintptr_t jump_buffer_stack(const struct __jmp_buf_tag *buffer);

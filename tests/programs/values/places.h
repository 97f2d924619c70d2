/* A comment that starts with "expect" names a function and the values of its one call. `?` must be
 * unknown, and `*` is any known value. One after `~` may be unknown in an optimised build, and
 * one after `x86:` on AArch64, but neither may be wrong. */
#pragma once

#define CALLED __attribute__((noinline))

/* Makes a function depend on a value, and a caller not know one. */
static volatile double used;
static volatile int zero;
#define USE(value) (used = (double)(value))
#define USE_POINTER(pointer) USE((unsigned long)(pointer))

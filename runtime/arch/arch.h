/* What differs between processors. Each one's header defines:
 *
 *   ARCH_CLOCK_SOURCE    the kernel's name for the cycle counter
 *   arch_counter()       reads it; it must count faster than 25 MHz
 *   arch_fence()         lets no later instruction start until all earlier ones are done
 *   arch_claim()         adds to a word and returns the old value, atomically as far as this
 *                        thread's signal handlers can tell
 *   arch_replace()       a compare-and-swap with release order, atomic in the same way
 *   arch_syscall()       returns -errno on failure, and leaves errno alone
 *   ARCH_JUMP_STACK_WORD where a jmp_buf is expected to hold the stack pointer
 *   arch_context_stack() the stack pointer saved in a ucontext_t
 *   arch_thread_pointer() makes a thread pointer in the middle of zeroed memory
 *   arch_code_protection() what a module's GNU property makes the loader add to PROT_EXEC
 *   ARCH_GOT_RELOCATION, ARCH_PLT_RELOCATION */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#if defined(__x86_64__)
#include "arch/x86_64.h"
#elif defined(__aarch64__)
#include "arch/aarch64.h"
#else
#error "dwell runs on x86-64 and AArch64"
#endif

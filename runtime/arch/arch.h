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
 *   arch_context_registers() those of a ucontext_t that unwinding needs
 *   arch_plain_address() a return address without its signature
 *   arch_call_on_stack() calls a function on another stack, given its top
 *   ARCH_SIGNAL_RETURN   the code that a signal handler returns to, or 0 if the kernel has its own
 *   arch_resolve_ifunc() calls the resolver of an indirect function as the loader would
 *   arch_thread_pointer() makes a thread pointer in the middle of zeroed memory
 *   arch_code_protection() what a module's GNU property makes the loader add to PROT_EXEC
 *   ARCH_GOT_RELOCATION, ARCH_PLT_RELOCATION */
#pragma once

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* `link` is the register that holds the return address, or 0 if there is none. */
struct arch_registers {
    uintptr_t address, stack, frame, link;
};

#if defined(__x86_64__)
#include "arch/x86_64.h"
#elif defined(__aarch64__)
#include "arch/aarch64.h"
#else
#error "dwell runs on x86-64 and AArch64"
#endif

/* What arch.h asks for, on AArch64. */
#pragma once

#include <sys/auxv.h>
#include <sys/mman.h>

#define ARCH_CLOCK_SOURCE "arch_sys_counter"
enum { ARCH_GOT_RELOCATION = R_AARCH64_GLOB_DAT, ARCH_PLT_RELOCATION = R_AARCH64_JUMP_SLOT };
enum { ARCH_JUMP_STACK_WORD = 13 };

/* Some processors count at only 19.2 MHz, which is too slow for the fixed-point scale. The shift
 * makes the counter seem four times faster. */
static inline uint64_t arch_counter(void)
{
    uint64_t count;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count << 2;
}

static inline void arch_fence(void)
{
    __asm__ volatile("isb" : : : "memory");
}

static inline uint64_t arch_claim(_Atomic uint64_t *word, uint64_t addend)
{
    uint64_t old = __atomic_fetch_add((uint64_t *)word, addend, __ATOMIC_RELAXED);

    /* Keeps the claim ahead of the hook's tests, as a signal handler sees them. */
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    return old;
}

static inline bool arch_replace(_Atomic uint64_t *word, uint64_t old, uint64_t wanted)
{
    return __atomic_compare_exchange_n((uint64_t *)word, &old, wanted, false, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED);
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;

    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

static inline uintptr_t arch_context_stack(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

static inline void *arch_thread_pointer(void **middle)
{
    return middle;
}

static inline int arch_code_protection(uint32_t property, uint32_t value)
{
    bool is_guarded = property == GNU_PROPERTY_AARCH64_FEATURE_1_AND &&
                      value & GNU_PROPERTY_AARCH64_FEATURE_1_BTI;

    return is_guarded && getauxval(AT_HWCAP2) & HWCAP2_BTI ? PROT_BTI : 0;
}

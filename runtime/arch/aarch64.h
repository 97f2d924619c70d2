/* What arch.h asks for, on AArch64. */
#pragma once

#include <sys/auxv.h>
#include <sys/ifunc.h>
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

static inline struct arch_registers arch_context_registers(const ucontext_t *context)
{
    return (struct arch_registers){context->uc_mcontext.pc, arch_context_stack(context),
                                   context->uc_mcontext.regs[29], context->uc_mcontext.regs[30]};
}

static inline uintptr_t arch_plain_address(uintptr_t address)
{
    register uintptr_t x30 __asm__("x30") = address;

    __asm__("hint 7" : "+r"(x30)); /* xpaclri */
    return x30;
}

static inline void arch_call_on_stack(void (*work)(void *, void *), void *first, void *second,
                                      void *top)
{
    register void *x0 __asm__("x0") = first;
    register void *x1 __asm__("x1") = second;
    register uintptr_t x2 __asm__("x2") = (uintptr_t)work;
    register void *x3 __asm__("x3") = top;

    __asm__ volatile("mov x19, sp; mov sp, x3; blr x2; mov sp, x19"
                     : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3)
                     :
                     : "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
                       "x16", "x17", "x18", "x19", "x30", "cc", "memory");
}

#define ARCH_SIGNAL_RETURN ((uintptr_t)0)

static inline uintptr_t arch_resolve_ifunc(uintptr_t resolver)
{
    const __ifunc_arg_t features = {sizeof features, getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};

    return ((uintptr_t(*)(uint64_t, const __ifunc_arg_t *))resolver)(
        features._hwcap | _IFUNC_ARG_HWCAP, &features);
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

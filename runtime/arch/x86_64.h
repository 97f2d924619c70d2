/* What arch.h asks for, on x86-64. */
#pragma once

#define ARCH_CLOCK_SOURCE "tsc"
enum { ARCH_GOT_RELOCATION = R_X86_64_GLOB_DAT, ARCH_PLT_RELOCATION = R_X86_64_JUMP_SLOT };
enum { ARCH_JUMP_STACK_WORD = 6 };

static inline uint64_t arch_counter(void)
{
    return __builtin_ia32_rdtsc();
}

static inline void arch_fence(void)
{
    __asm__ volatile("lfence" : : : "memory");
}

/* One instruction, which no signal can split. It needs no lock prefix, and that is what makes it
 * cheap. */
static inline uint64_t arch_claim(_Atomic uint64_t *word, uint64_t addend)
{
#ifdef __SANITIZE_THREAD__
    return __atomic_fetch_add((uint64_t *)word, addend, __ATOMIC_RELAXED);
#else
    __asm__ volatile("xaddq %0, %1" : "+r"(addend), "+m"(*word) : : "cc", "memory");
    return addend;
#endif
}

static inline bool arch_replace(_Atomic uint64_t *word, uint64_t old, uint64_t wanted)
{
#ifdef __SANITIZE_THREAD__
    return __atomic_compare_exchange_n((uint64_t *)word, &old, wanted, false, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED);
#else
    bool was_equal;

    __asm__ volatile("cmpxchgq %3, %1"
                     : "=@ccz"(was_equal), "+m"(*word), "+a"(old)
                     : "r"(wanted)
                     : "memory");
    return was_equal;
#endif
}

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uintptr_t arch_context_stack(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

static inline struct arch_registers arch_context_registers(const ucontext_t *context)
{
    return (struct arch_registers){(uintptr_t)context->uc_mcontext.gregs[REG_RIP],
                                   arch_context_stack(context),
                                   (uintptr_t)context->uc_mcontext.gregs[REG_RBP], 0};
}

static inline uintptr_t arch_plain_address(uintptr_t address)
{
    return address;
}

static inline void arch_call_on_stack(void (*work)(void *, void *), void *first, void *second,
                                      void *top)
{
    __asm__ volatile("mov %%rsp, %%rbx; mov %3, %%rsp; call *%2; mov %%rbx, %%rsp"
                     : "+D"(first), "+S"(second), "+a"(work), "+d"(top)
                     :
                     : "rbx", "rcx", "r8", "r9", "r10", "r11", "cc", "memory");
}

static __attribute__((naked, unused)) void arch_signal_return(void)
{
    __asm__("mov $15, %rax; syscall");
}
#define ARCH_SIGNAL_RETURN ((uintptr_t)arch_signal_return)

static inline uintptr_t arch_resolve_ifunc(uintptr_t resolver)
{
    return ((uintptr_t(*)(void))resolver)();
}

static inline void *arch_thread_pointer(void **middle)
{
    *middle = middle;
    return middle;
}

static inline int arch_code_protection(uint32_t property __attribute__((unused)),
                                       uint32_t value __attribute__((unused)))
{
    return 0;
}

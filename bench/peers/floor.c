/* The floor: hooks that only read the cycle counter. No tracer that times each event costs less. */

static inline void read_counter(void)
{
#ifdef __x86_64__
    __asm__ volatile("rdtsc" ::: "rax", "rdx");
#else
    __asm__ volatile("mrs x9, cntvct_el0" ::: "x9");
#endif
}

void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
    read_counter();
}

void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)function;
    (void)call_site;
    read_counter();
}

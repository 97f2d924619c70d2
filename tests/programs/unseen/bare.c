/* What a program with hooks needs where there is no glibc. -DBARE is for i386 with no libc. */
#define UNTRACED __attribute__((no_instrument_function))

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*)
UNTRACED void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)function, (void)caller;
}

UNTRACED void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)function, (void)caller;
}

#ifdef BARE
int main(void);

UNTRACED void _start(void)
{
    enum { SYSTEM_CALL_EXIT = 1 };

    __asm__ volatile("int $0x80" : : "a"(SYSTEM_CALL_EXIT), "b"(main()));
}
#endif
// NOLINTEND(*-reserved-identifier,cert-dcl*)

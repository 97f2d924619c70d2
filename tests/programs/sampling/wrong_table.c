/* A function whose unwind table takes a word of the program's data for its return address. */
#include "sampling.h"

void spin_over(long word, long rounds);

__asm__(".text; .p2align 4; .globl spin_over; .type spin_over, @function\n"
        "spin_over: .cfi_startproc\n"
        "    push %rdi\n"
        "1:  dec %rsi\n"
        "    jnz 1b\n"
        "    pop %rdi\n"
        "    ret\n"
        ".cfi_endproc; .size spin_over, . - spin_over");

/* The kill leaves the samples in the rings, where they are not compressed. */
static void holds_secrets(void)
{
    const long words[] = {0x5ec2e75ec2e7, (long)&haystack[12345], (long)__func__};

    for (size_t i = 0; i < COUNT_OF(words); i++) {
        printf("%ld\n", words[i]);
        FOR_CPU_MS(WORK_MS)
        spin_over(words[i], 100000);
    }
    (void)raise(SIGKILL);
}

MAIN(CASE(holds_secrets))

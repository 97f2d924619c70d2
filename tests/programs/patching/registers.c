/* A caller that knows its callee may keep values in any register. For x86-64. */
#include "patching.h"

#include <complex.h>
#include <stdint.h>

enum {
    /* x87, SSE, AVX and AVX-512, as far as the processor has them. */
    COMPONENTS = 0xe7,
    VECTORS_START = 160,
    VECTORS_END = 416,
    HEADER_START = 512,
    HEADER_END = 576,
};

struct registers {
    _Alignas(64) unsigned char extended[2688];
    uint64_t general[9];
};

/* Loads all the registers that a call may change, calls, and saves them. */
void call_with(const struct registers *before, struct registers *after, void (*callee)(void));
__asm__(".macro each_general action\n"
        ".set .Lat, 2688\n"
        ".irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n"
        "\\action \\name; .set .Lat, .Lat + 8\n"
        ".endr\n"
        ".endm\n"
        ".macro load name; mov .Lat(%rbx), %\\name; .endm\n"
        ".macro store name; mov %\\name, .Lat(%rbp); .endm\n"
        ".pushsection .text\n"
        "call_with: .cfi_startproc\n"
        ".irp name, rbx, rbp, r12\n"
        "push %\\name; .cfi_adjust_cfa_offset 8; .cfi_rel_offset %\\name, 0\n"
        ".endr\n"
        "mov %rdi, %rbx; mov %rsi, %rbp; mov %rdx, %r12\n"
        "mov $0xe7, %eax; xor %edx, %edx; xrstor64 (%rbx); fldpi\n"
        "each_general load; call *%r12; each_general store\n"
        "mov $0xe7, %eax; xor %edx, %edx; xsave64 (%rbp); fninit\n"
        "pop %r12; pop %rbp; pop %rbx; ret; .cfi_endproc\n"
        "not_patched: ret\n"
        ".popsection");
void not_patched(void);

static void fill(struct registers *registers)
{
    uint32_t available, high;

    __asm__("xgetbv" : "=a"(available), "=d"(high) : "c"(0));
    __asm__("xsave64 %0" : "+m"(*registers) : "a"(COMPONENTS), "d"(0));
    for (size_t i = VECTORS_START; i < sizeof *registers; i++) {
        if (i < VECTORS_END || i >= HEADER_END)
            ((unsigned char *)registers)[i] = (unsigned char)(i * 7 + i / 256 + 1);
    }
    registers->extended[HEADER_START] = available & COMPONENTS;
}

static void *compare_registers(void *unused)
{
    static struct registers before, expected, found;

    fill(&before);
    call_with(&before, &expected, not_patched);
    for (int i = 0; i < MANY; i++) {
        call_with(&before, &found, step);
        REQUIRE(memcmp(found.general, expected.general, sizeof found.general) == 0);
        REQUIRE(memcmp(found.extended, expected.extended, sizeof found.extended) == 0);
    }
    return unused;
}

/* On the second thread, the first call of step() also sets the thread up. */
static void every_register(void)
{
    compare_registers(NULL);
    run_threads(compare_registers, 1);
    TELL_CALLS(step, 2L * MANY);
}

KEPT static long double complex turn(long double complex value)
{
    return CMPLXL(-cimagl(value), creall(value) + 0.125L);
}

/* GCC knows which registers this uses, and its caller keeps its sums in the others. */
__attribute__((noinline)) static long scramble(long value)
{
    return value * 31 + 7;
}

static void results_and_live_values(void)
{
    long double complex point = 1;
    double sums[8] = {0};
    long words[8] = {0};

    for (int i = 0; i < ROUNDS; i++)
        point = turn(point) * 1.001L;
    for (long i = 0; i < ROUNDS; i++) {
        long value = scramble(i);

#pragma GCC unroll 8
        for (int j = 0; j < 8; j++) {
            words[j] = (words[j] >> j) + value;
            sums[j] = sums[j] / (j + 2) + (double)value;
        }
    }
    printf("%La %La\n", creall(point), cimagl(point));
    for (int j = 0; j < 8; j++)
        printf("%ld %a\n", words[j], sums[j]);
    TELL_CALLS(turn, ROUNDS);
    TELL_CALLS(scramble, ROUNDS);
}

MAIN(CASE(every_register), CASE(results_and_live_values))

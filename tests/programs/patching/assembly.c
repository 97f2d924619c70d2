/* Callers that no compiler would write. For x86-64. */
#include "patching.h"

enum { SITES = 70000 };

void call_from_many_places(void (*callee)(void));
/* It has no unwind table, and `after_call` is the return address that it leaves. */
void call_undescribed(void (*callee)(void));
extern const char after_call[];

__asm__(".pushsection .text\n"
        "call_from_many_places: .cfi_startproc\n"
        "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset %rbx, -16; mov %rdi, %rbx\n"
        ".rept 70000; call *%rbx; .endr\n"
        "pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_endproc\n"
        "call_undescribed: push %rbx; mov %rsp, caller_stack(%rip); call *%rdi\n"
        "after_call: pop %rbx; ret\n"
        ".popsection");

__attribute__((used)) static const char **volatile caller_stack;

static void many_call_sites(void)
{
    call_from_many_places(step);
    TELL_CALLS(step, SITES);
}

/* Finds its caller as a garbage collector does, by a stack pointer that was saved earlier. */
static void scan_stack(void)
{
    REQUIRE(caller_stack[-1] == after_call);
}

static void caller_without_unwind_table(void)
{
    for (int i = 0; i < ROUNDS; i++)
        call_undescribed(scan_stack);
    TELL_CALLS(scan_stack, ROUNDS);
}

MAIN(CASE(many_call_sites), CASE(caller_without_unwind_table))

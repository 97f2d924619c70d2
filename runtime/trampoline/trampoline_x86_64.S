/* See trampoline.h.
 *
 * Every register is saved, since a compiler that knows the callee keeps values in any that it does
 * not use. The runtime has no AVX or x87 code, and SSE code leaves the upper halves of vectors
 * alone, so 16 bytes of each are enough. */
#include "arch/function.inc"
#include "trampoline/trampoline.h"

#define RSP 7
#define RIP 16

.macro each_register action
    .set .Lat, 0
    .irp name, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7, \
               xmm8, xmm9, xmm10, xmm11, xmm12, xmm13, xmm14, xmm15
    \action movaps, \name
    .set .Lat, .Lat + 16
    .endr
    .irp name, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    \action movq, \name
    .set .Lat, .Lat + 8
    .endr
.endm

.macro save move, name
    \move %\name, .Lat(%rsp)
.endm

.macro load move, name
    \move .Lat(%rsp), %\name
.endm

/* registers.h reads this frame. rax has been pushed. The two words below rbp are spare. */
.macro open_frame
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -24
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $(16 * 16 + 8 * 8 + 16), %rsp
    and $-16, %rsp
    each_register save
    lea 16(%rbp), %rsi
    lea 24(%rbp), %rdx
.endm

.macro close_frame
    each_register load
    leave
    .cfi_def_cfa %rsp, 16
    .cfi_restore %rbp
    pop %rax
    .cfi_def_cfa_offset 8
.endm

.macro enter_through handler, argument
    .cfi_def_cfa_offset 16
    open_frame
    mov \argument, %rdi
    mov %rsp, %rcx
    call \handler
    mov %rax, -8(%rbp)
    mov %rdx, -16(%rbp)
    test %rdx, %rdx
    close_frame
    /* The spare words are now in the red zone, where signals leave them alone. */
    jnz 1f
    jmp *-24(%rsp)
    /* The landing's call takes the place of the caller's, so returns are still predicted. */
1:  add $8, %rsp
    .cfi_def_cfa_offset 0
    jmp *-40(%rsp)
.endm

    .text

function trampoline_prepare
    ret
end trampoline_prepare

function trampoline_call_route
    mov %rdi, %r11
    jmp *(%r11)
end trampoline_call_route

function trampoline_of_libcalls
    push %rax
    enter_through libcalls_enter, %r11
end trampoline_of_libcalls

/* The stub has pushed rax. */
function trampoline_of_patches
    enter_through patch_enter, %rax
end trampoline_of_patches

/* The landing has pushed the real return address and rax, and put its site in rax. */
function trampoline_return
    .cfi_def_cfa_offset 16
    open_frame
    mov %rax, %rdi
    mov %rdx, %rsi
    mov %rsp, %rdx
    call calls_exit
    close_frame
    ret
end trampoline_return

/* arch_write_landing() has the code. Its two pushes end at bytes 10 and 11. */
#define THIS_ONE DW_OP_breg(RIP), 0, DW_OP_const1s, 0xe0, DW_OP_and
#define ADD_8_FROM_BYTE(at)                                                                        \
    DW_OP_breg(RIP), 0, DW_OP_lit(31), DW_OP_and, DW_OP_lit(at), DW_OP_ge, DW_OP_lit(3), DW_OP_shl, \
        DW_OP_plus
    .section .dwell_landings, "a", @nobits
    .p2align 12
function dwell_landings
    .cfi_def_cfa_offset 0
    .cfi_escape DW_CFA_val_expression, RSP, 20, DW_OP_breg(RSP), 8
    .cfi_escape ADD_8_FROM_BYTE(10), ADD_8_FROM_BYTE(11)
    .cfi_escape DW_CFA_val_expression, RIP, 11, THIS_ONE, LANDING_TO_SITE(7)
    .skip LANDINGS * LANDING_BYTES
end dwell_landings

/* The made-up frame is at byte 7 of a site. That byte is 0, which no debugger takes for a return. */
function dwell_call_sites
    .cfi_def_cfa_offset 0
    .cfi_escape DW_CFA_val_expression, RSP, 2, DW_OP_breg(RSP), MINUS_8_IN_LEB128
    .cfi_escape DW_CFA_expression, RIP, 5, THIS_ONE
    .skip LANDINGS * LANDING_BYTES
end dwell_call_sites

    .section .note.GNU-stack, "", @progbits

/* See trampoline.h. The route, and later the site, arrives in r11.
 *
 * Every register that any calling convention uses is saved. The runtime has no AVX or x87 code, and
 * SSE code leaves the upper halves of vectors alone, so 16 bytes of each are enough. */
#include "arch/function.inc"
#include "libcalls/trampoline.h"

#define R11 11
#define RSP 7
#define RIP 16

.macro each_register action
    .set .Lat, 0
    .irp name, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7, \
               xmm8, xmm9, xmm10, xmm11, xmm12, xmm13, xmm14, xmm15
    \action movaps, \name
    .set .Lat, .Lat + 16
    .endr
    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10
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

/* The word below rbp is spare. */
.macro open_frame
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $(16 * 16 + 8 * 8 + 16), %rsp
    and $-16, %rsp
    each_register save
.endm

.macro close_frame
    each_register load
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
.endm

    .text

function libcalls_call_route
    mov %rdi, %r11
    jmp *(%r11)
end libcalls_call_route

function libcalls_trampoline
    open_frame
    mov %r11, %rdi
    lea 8(%rbp), %rsi
    lea 16(%rbp), %rdx
    call libcalls_enter
    mov %rax, %r11
    mov %rdx, -8(%rbp)
    test %rdx, %rdx
    close_frame
    jnz 1f
    jmp *%r11
    /* The landing's call takes the place of the caller's, so returns are still predicted. The spare
     * word is now in the red zone, where signals leave it alone. */
1:  add $8, %rsp
    .cfi_def_cfa_offset 0
    jmp *-24(%rsp)
end libcalls_trampoline

/* The unwinder reads the displacements of the lea, at byte 6, and of the jump, at byte 11. They
 * lead to the site, and to just before libcalls_return. */
#define THIS_LANDING DW_OP_breg(RIP), 0, DW_OP_const1s, 0xf0, DW_OP_and
function libcalls_landings
    .cfi_def_cfa_offset 0
    .cfi_escape DW_CFA_val_expression, RSP, 2, DW_OP_breg(RSP), 8
    .cfi_escape DW_CFA_val_expression, R11, 13, THIS_LANDING, ADD_WORD_AT(6), DW_OP_plus_uconst, 10
    .cfi_escape DW_CFA_val_expression, RIP, 11, THIS_LANDING, ADD_WORD_AT(11)
    .set .Lat, 0
    .rept LANDINGS
    call *%r11
    lea call_sites + .Lat(%rip), %r11
    .byte 0xe9 /* A jump of fixed length, and padding. */
    .long .Lreturn - . - 4
    int3
    .set .Lat, .Lat + CALL_SITE_BYTES
    .endr
end libcalls_landings

function libcalls_caller
    .cfi_def_cfa_offset 0
    .cfi_escape DW_CFA_val_expression, RSP, 2, DW_OP_breg(RSP), MINUS_8_IN_LEB128
    .cfi_escape DW_CFA_expression, RIP, 2, DW_OP_breg(R11), 0
    .fill 16, 1, 0xcc
end libcalls_caller

function libcalls_return
.Lreturn:
    .cfi_def_cfa_offset 0
    .cfi_escape DW_CFA_expression, RIP, 2, DW_OP_breg(R11), 0
    push (%r11)
    .cfi_def_cfa_offset 8
    .cfi_offset %rip, -8
    open_frame
    mov %r11, %rdi
    lea 16(%rbp), %rsi
    call libcalls_exit
    close_frame
    ret
end libcalls_return

    .section .note.GNU-stack, "", @progbits

/* These functions look at their caller, so their wrappers can leave no frame behind. */
#include <cet.h>

.macro wrap name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
.irp register, rdi, rsi, rdx
    push %\register
    .cfi_adjust_cfa_offset 8
.endr
    lea 24(%rsp), %rsi
    lea 32(%rsp), %rdx
    call \name\()_prepare
.irp register, rdx, rsi, rdi
    pop %\register
    .cfi_adjust_cfa_offset -8
.endr
    jmp *%rax
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    wrap dlopen
    wrap dlmopen
    wrap dlsym
    wrap dlvsym

    .section .note.GNU-stack, "", @progbits

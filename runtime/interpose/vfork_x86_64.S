/* vfork returns twice, so its wrapper can leave no frame behind. */
#include <cet.h>

    .text
    .globl vfork
    .type vfork, @function
vfork:
    .cfi_startproc
    _CET_ENDBR
    lea 8(%rsp), %rdi
    push %rdi
    .cfi_adjust_cfa_offset 8
    call vfork_prepare
    pop %rdi
    .cfi_adjust_cfa_offset -8
    jmp *%rax
    .cfi_endproc
    .size vfork, . - vfork

    .section .note.GNU-stack, "", @progbits

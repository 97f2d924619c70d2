/* These functions look at their caller, so their wrappers can leave no frame behind. */
.macro wrap name
    .globl \name
    .type \name, %function
    .p2align 2
\name:
    .cfi_startproc
    stp x0, x1, [sp, -32]!
    .cfi_adjust_cfa_offset 32
    stp x2, x30, [sp, 16]
    .cfi_rel_offset x30, 24
    add x1, sp, 24
    add x2, sp, 32
    bl \name\()_prepare
    mov x16, x0
    ldp x2, x30, [sp, 16]
    ldp x0, x1, [sp], 32
    .cfi_adjust_cfa_offset -32
    .cfi_restore x30
    br x16
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    wrap dlopen
    wrap dlmopen
    wrap dlsym
    wrap dlvsym

    .section .note.GNU-stack, "", %progbits

/* vfork returns twice, so its wrapper can leave no frame behind. */
    .text
    .globl vfork
    .type vfork, %function
vfork:
    .cfi_startproc
    mov x0, sp
    str x30, [sp, -16]!
    .cfi_adjust_cfa_offset 16
    .cfi_rel_offset x30, 0
    bl vfork_prepare
    ldr x30, [sp], 16
    .cfi_adjust_cfa_offset -16
    .cfi_restore x30
    mov x16, x0
    br x16
    .cfi_endproc
    .size vfork, . - vfork

    .section .note.GNU-stack, "", %progbits

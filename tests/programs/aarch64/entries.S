/* Functions that begin with each kind of instruction that must be rewritten when it is moved, and
 * callers that keep a value in every register. patched.c calls them. */
    .arch armv8-a+sve

.macro function name
    .globl \name
    .type \name, %function
    .p2align 3
\name:
    .cfi_startproc
.endm

.macro end name
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

/* Returns 1 if the branch is taken, and 0 otherwise. */
.macro branching name, instruction:vararg
function \name
    \instruction 1f
    mov x0, 0
    ret
1:  mov x0, 1
end \name
.endm

    .text
.Lconstant:
    .quad -2, 7

branching begins_with_cbz, cbz x0,
branching begins_with_tbnz, tbnz x0, 40,
branching begins_with_b, b

function begins_with_adr
    adr x0, .Lconstant
    ldr x0, [x0]
end begins_with_adr

function begins_with_adrp
    adrp x0, .Lconstant
    ldr x0, [x0, :lo12:.Lconstant]
end begins_with_adrp

function begins_with_literal
    ldrsw x0, .Lconstant
end begins_with_literal

function begins_with_vector_literal
    ldr q0, .Lconstant
    mov x0, v0.d[1]
end begins_with_vector_literal

function begins_with_br
    br x1
end begins_with_br

function begins_with_key_b
    .cfi_b_key_frame
    hint 27 /* pacibsp */
    .cfi_negate_ra_state
    add x0, x0, 1
    hint 31 /* autibsp */
    .cfi_negate_ra_state
end begins_with_key_b

function changes_nothing
end changes_nothing

.macro each_integer move
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 18
    \move x\n, [x17], 8
    .endr
.endm

.macro each_vector move, kind, step
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, \
            16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \move \kind\n, [x17]
    \step
    .endr
.endm

.macro each_fixed move
    each_integer \move
    each_vector \move, q, "add x17, x17, 16"
.endm

.macro each_scalable move
    each_integer \move
    each_vector \move, z, "addvl x17, x17, 1"
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \move p\n, [x17]
    addpl x17, x17, 1
    .endr
.endm

.macro each_kept move
    \move d8, d9, [sp, 32]
    \move d10, d11, [sp, 48]
    \move d12, d13, [sp, 64]
    \move d14, d15, [sp, 80]
.endm

#define NOP 0xd503201f
#define SMSTART_SM 0xd503437f
#define SMSTOP_SM 0xd503427f

/* Loads the registers from x0, makes a call and stores them at x1. Returns how many bytes. */
.macro keeping name, each, before, after
function \name
    stp x29, x30, [sp, -96]!
    .cfi_def_cfa_offset 96
    .cfi_offset x29, -96
    .cfi_offset x30, -88
    str x1, [sp, 16]
    each_kept stp
    .inst \before
    mov x17, x0
    \each ldr
    bl changes_nothing
    ldr x17, [sp, 16]
    \each str
    .inst \after
    ldr x1, [sp, 16]
    sub x0, x17, x1
    each_kept ldp
    ldp x29, x30, [sp], 96
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
end \name
.endm

keeping keep_fixed, each_fixed, NOP, NOP
keeping keep_scalable, each_scalable, NOP, NOP
keeping keep_streaming, each_scalable, SMSTART_SM, SMSTOP_SM

/* Like the kernel's, which is in the vDSO, this has no unwind table. qemu's is in no module. */
    .globl return_from_signal
    nop
return_from_signal:
    mov x8, 139
    svc 0

    .section .note.GNU-stack, "", %progbits

/* See trampoline.h. The route arrives in x16, and later the landing in x17.
 *
 * Functions that keep more registers than these, or take SVE vectors, are marked by the linker, and
 * are not routed. */
#include "arch/function.inc"
#include "libcalls/trampoline.h"

#define X17 17
#define LR 30
#define SP 31
#define FRAME_BYTES 224

.macro each_pair move
    \move x0, x1, [sp, 16]
    \move x2, x3, [sp, 32]
    \move x4, x5, [sp, 48]
    \move x6, x7, [sp, 64]
    \move x8, x18, [sp, 80]
    \move q0, q1, [sp, 96]
    \move q2, q3, [sp, 128]
    \move q4, q5, [sp, 160]
    \move q6, q7, [sp, 192]
.endm

.macro open_frame
    stp x29, x30, [sp, -FRAME_BYTES]!
    .cfi_def_cfa_offset FRAME_BYTES
    .cfi_offset x29, -FRAME_BYTES
    .cfi_offset x30, 8 - FRAME_BYTES
    mov x29, sp
    each_pair stp
.endm

.macro close_frame
    each_pair ldp
    ldp x29, x30, [sp], FRAME_BYTES
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
.endm

    .text

function libcalls_call_route
    mov x16, x0
    ldr x17, [x16]
    br x17
end libcalls_call_route

function libcalls_trampoline
    open_frame
    mov x0, x16
    add x1, sp, 8
    add x2, sp, FRAME_BYTES
    bl libcalls_enter
    mov x17, x0
    mov x16, x1
    close_frame
    cbnz x16, 1f
    br x17
    /* All through a landing, x30 points into it. */
1:  mov x30, x16
    br x16
end libcalls_trampoline

/* The word at byte 12 of a landing is the distance to its site. The unwinder also reads the branch
 * at byte 8, which leads it to just before libcalls_return. A return address may be signed in its
 * top bits. */
#define THIS_LANDING \
    DW_OP_breg(LR), 0, DW_OP_const8u, 0xf0, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, DW_OP_and
function libcalls_landings
    .cfi_escape DW_CFA_val_expression, SP, 2, DW_OP_breg(SP), 8
    .cfi_escape DW_CFA_val_expression, X17, 18, THIS_LANDING, ADD_WORD_AT(12)
    .cfi_escape DW_CFA_val_expression, LR, 26, THIS_LANDING
    .cfi_escape DW_OP_dup, DW_OP_plus_uconst, 8, DW_OP_deref_size, 4
    .cfi_escape DW_OP_const4u, 0xff, 0xff, 0xff, 0x03, DW_OP_and, DW_OP_lit(2), DW_OP_shl, DW_OP_plus
    .set .Lat, 0
    .rept LANDINGS
    blr x17
    adr x17, . - 4
    b .Lreturn
    .long call_sites + .Lat + 12 - .
    .set .Lat, .Lat + CALL_SITE_BYTES
    .endr
end libcalls_landings

function libcalls_caller
    .cfi_escape DW_CFA_val_expression, SP, 2, DW_OP_breg(SP), MINUS_8_IN_LEB128
    .cfi_escape DW_CFA_expression, LR, 2, DW_OP_breg(X17), 0
    .fill 4, 4, 0
end libcalls_caller

function libcalls_return
.Lreturn:
    .cfi_escape DW_CFA_expression, LR, 8, DW_OP_breg(X17), 0, ADD_WORD_AT(12)
    ldr w16, [x17, 12]
    ldr x30, [x17, x16]
    .cfi_restore x30
    add x17, x17, x16
    open_frame
    mov x0, x17
    add x1, sp, FRAME_BYTES
    bl libcalls_exit
    close_frame
    ret
end libcalls_return

    .section .note.GNU-stack, "", %progbits

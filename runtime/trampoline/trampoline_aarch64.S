/* See trampoline.h. The route, the function or the site arrives in x16.
 *
 * Every register is saved but x16, x17 and the flags, which a linker's veneer may change in any
 * call. A compiler that knows the callee keeps values in any other that it does not use. Writing a
 * q register clears the rest of its z register, and a system call clears all the z and p registers,
 * so those are saved whole where they exist. */
#include "arch/function.inc"
#include "trampoline/trampoline.h"

    .arch armv8-a+sve

#define X16 16
#define LR 30
#define SP 31
#define FRAME_BYTES 160

#define AT_HWCAP 16
#define AT_HWCAP2 26
#define HWCAP_SVE_BIT 22
#define HWCAP2_SME_BIT 23

/* The bits of `extensions`, and of x19 within a frame. Streaming mode has z and p registers even
 * without SVE. It forbids most vector instructions, so the runtime runs outside it. */
#define SCALABLE_BIT 0
#define STREAMING_BIT 1
/* Older assemblers lack these names. */
#define SVCR s3_3_c4_c2_2
#define SMSTART_SM 0xd503437f
#define SMSTOP_SM 0xd503427f

.macro each_integer move
    \move x0, x1, [sp, 16]
    \move x2, x3, [sp, 32]
    \move x4, x5, [sp, 48]
    \move x6, x7, [sp, 64]
    \move x8, x9, [sp, 80]
    \move x10, x11, [sp, 96]
    \move x12, x13, [sp, 112]
    \move x14, x15, [sp, 128]
    \move x18, x19, [sp, 144]
.endm

.macro each_q move
    mov x9, sp
    .irp four, v0.2d-v3.2d, v4.2d-v7.2d, v8.2d-v11.2d, v12.2d-v15.2d, \
               v16.2d-v19.2d, v20.2d-v23.2d, v24.2d-v27.2d, v28.2d-v31.2d
    \move {\four}, [x9], 64
    .endr
.endm

/* The p registers together are as long as two z registers. */
.macro each_z_and_p move
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \move p\n, [sp, \n, mul vl]
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, \
            16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    \move z\n, [sp, \n + 2, mul vl]
    .endr
.endm

/* A change of mode sets every flag of the floating-point status. */
.macro switch_mode instruction
    mrs x9, fpsr
    .inst \instruction
    msr fpsr, x9
.endm

/* registers.h reads this frame. */
.macro open_frame
    stp x29, x30, [sp, -FRAME_BYTES]!
    .cfi_def_cfa_offset FRAME_BYTES
    .cfi_offset x29, -FRAME_BYTES
    .cfi_offset x30, 8 - FRAME_BYTES
    mov x29, sp
    .cfi_def_cfa_register x29
    each_integer stp
    .cfi_offset x19, 152 - FRAME_BYTES
    adrp x19, extensions
    ldr w19, [x19, :lo12:extensions]
    tbz w19, STREAMING_BIT, 1f
    mrs x9, SVCR
    bfi w19, w9, STREAMING_BIT, 1
1:  cbnz w19, 2f
    sub sp, sp, 32 * 16
    each_q st1
    b 3f
2:  addvl sp, sp, -32
    addvl sp, sp, -2
    each_z_and_p str
    tbz w19, STREAMING_BIT, 3f
    switch_mode SMSTOP_SM
3:
.endm

.macro close_frame
    cbnz w19, 1f
    each_q ld1
    b 3f
1:  tbz w19, STREAMING_BIT, 2f
    switch_mode SMSTART_SM
2:  each_z_and_p ldr
3:  mov sp, x29
    .cfi_def_cfa_register sp
    each_integer ldp
    .cfi_restore x19
    ldp x29, x30, [sp], FRAME_BYTES
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
.endm

    .text

function trampoline_prepare
    stp x19, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x19, -16
    .cfi_offset x30, -8
    mov x0, AT_HWCAP
    bl getauxval
    ubfx x19, x0, HWCAP_SVE_BIT, 1
    mov x0, AT_HWCAP2
    bl getauxval
    lsr x0, x0, HWCAP2_SME_BIT
    bfi x19, x0, STREAMING_BIT, 1
    adrp x0, extensions
    str w19, [x0, :lo12:extensions]
    ldp x19, x30, [sp], 16
    .cfi_def_cfa_offset 0
    .cfi_restore x19
    .cfi_restore x30
    ret
end trampoline_prepare

function trampoline_call_route
    mov x16, x0
    ldr x17, [x16]
    br x17
end trampoline_call_route

function trampoline_of_libcalls
    adrp x17, libcalls_enter
    add x17, x17, :lo12:libcalls_enter
    b trampoline_enter
end trampoline_of_libcalls

function trampoline_of_patches
    adrp x17, patch_enter
    add x17, x17, :lo12:patch_enter
    b trampoline_enter
end trampoline_of_patches

function trampoline_enter
    open_frame
    mov x0, x16
    add x1, x29, 8
    add x2, x29, FRAME_BYTES
    mov x3, sp
    blr x17
    mov x17, x0
    mov x16, x1
    close_frame
    cbnz x16, 1f
    br x17
    /* An unwinder finds a landing by x30, so that points into it from its first instruction on. */
1:  add x30, x16, 4
    br x16
end trampoline_enter

function trampoline_return
    .cfi_escape DW_CFA_expression, LR, 2, DW_OP_breg(X16), 0
    ldr x30, [x16]
    .cfi_restore x30
    open_frame
    mov x0, x16
    add x1, x29, FRAME_BYTES
    mov x2, sp
    bl calls_exit
    close_frame
    ret
end trampoline_return

    .bss
    .p2align 2
extensions:
    .skip 4

/* arch_write_landing() has the code. A return address may be signed in its top bits. */
#define THIS_ONE DW_OP_breg(LR), 0, DW_OP_const8u, 0xe0, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, DW_OP_and
    .section .dwell_landings, "a", %nobits
    /* The largest size of a page. */
    .p2align 16
function dwell_landings
    .cfi_escape DW_CFA_val_expression, SP, 2, DW_OP_breg(SP), 8
    .cfi_escape DW_CFA_val_expression, LR, 18, THIS_ONE, LANDING_TO_SITE(4)
    .skip LANDINGS * LANDING_BYTES
end dwell_landings

/* The made-up frame is at byte 4 of a site. GCC's unwinder expects a signal's saved registers at the
 * frame address of the handler, so for a handler that address must be the true one. */
function dwell_call_sites
    .cfi_escape DW_CFA_def_cfa_expression, 21, DW_OP_breg(SP), 0, THIS_ONE
    .cfi_escape DW_OP_plus_uconst, SITE_ENDS_SIGNAL_OFFSET, DW_OP_deref_size, 1
    .cfi_escape DW_OP_lit(3), DW_OP_shl, DW_OP_minus
    .cfi_escape DW_CFA_val_expression, SP, 2, DW_OP_breg(SP), MINUS_8_IN_LEB128
    .cfi_escape DW_CFA_expression, LR, 12, THIS_ONE
    .skip LANDINGS * LANDING_BYTES
end dwell_call_sites

    .section .note.GNU-stack, "", %progbits

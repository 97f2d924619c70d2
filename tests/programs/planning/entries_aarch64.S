#include "entries.h"

/* It returns its argument, unless `code` changes that or branches to 1, which returns 7. */
.macro moving name, code:vararg
runnable \name
    \code
    ret
1:  mov x0, 7
    ret
end \name
.endm
moving NONE__plain, add x0, x0, 1
moving NONE__only_return, ret
moving NONE__jump, b 1f
moving NONE__compare, cbz x0, 1f
moving NONE__test, tbnz x0, 63, 1f
moving NONE__condition, b.al 1f
moving NONE__address, adr x0, .Lliteral + 1
moving NONE__page, adrp x0, __start_runnable
moving NONE__literal, ldr x0, .Lliteral
moving NONE__word_literal, ldr w0, .Lliteral
moving NONE__signed_literal, ldrsw x0, .Lliteral
moving NONE__prefetch, prfm pldl1keep, .Lliteral

.macro vector name, register
runnable \name
    ldr \register, .Lliteral
    addp v0.2d, v0.2d, v0.2d
    fmov x0, d0
    ret
end \name
.endm
vector NONE__single_literal, s0
vector NONE__double_literal, d0
vector NONE__quad_literal, q0

runnable NONE__bti
    hint 34
    add x0, x0, 2
    ret
end NONE__bti

.macro push_frame
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
.endm

.macro pop_frame
    ldp x29, x30, [sp], 16
    .cfi_restore x30
    .cfi_def_cfa_offset 0
.endm

.macro signing name, sign, authenticate
runnable \name
    hint \sign
    .cfi_window_save
    push_frame
    bl NONE__plain
    pop_frame
    hint \authenticate
    ret
end \name
.endm
signing NONE__signs_with_a, 25, 29
signing NONE__signs_with_b, 27, 31

.macro framed name, code:vararg
function \name
    push_frame
    \code
    pop_frame
    ret
end \name
.endm

.macro simple name, code:vararg
function \name
    \code
    ret
end \name
.endm

.macro use_as_temporary
    mov x30, 1
    add x0, x0, x30
.endm
framed NONE__link_as_temporary, use_as_temporary
simple NONE__harmless_import, b getpid

simple UNMOVABLE__call, bl NONE__plain
simple UNMOVABLE__system_call, svc 0
simple UNMOVABLE__breakpoint, brk 0
simple LOOP_AT_ENTRY__own_loop, cbnz x0, LOOP_AT_ENTRY__own_loop
simple LOOP_AT_ENTRY__from_cold_part, cbnz x0, looping.cold
simple looping.cold, b LOOP_AT_ENTRY__from_cold_part
simple NOT_CALLED__start, .cfi_undefined x30
    .variant_pcs NOT_CALLED__vector_convention
simple NOT_CALLED__vector_convention, nop

function LOOP_AT_ENTRY__after_bti
    hint 34
1:  cbnz x0, 1b
    ret
end LOOP_AT_ENTRY__after_bti

function TOO_SHORT__only_bti
    hint 34
end TOO_SHORT__only_bti
    label NO_UNWIND_INFO__bare
    ret

.macro jump_through_got name
    adrp x1, :got:\name
    ldr x1, [x1, :got_lo12:\name]
    mov x16, x1
    br x16
.endm
simple READS_RETURN_ADDRESS__copy, mov x0, x30
simple READS_RETURN_ADDRESS__store, stp x29, x30, [x0]
simple READS_RETURN_ADDRESS__change, ldr x30, [x0]
simple READS_RETURN_ADDRESS__other_register, ret x1
simple READS_RETURN_ADDRESS__other_stack, mov sp, x0
simple READS_RETURN_ADDRESS__tail_call, b READS_RETURN_ADDRESS__copy
simple READS_RETURN_ADDRESS__through_plt, b dlsym
simple READS_RETURN_ADDRESS__through_got, jump_through_got dlopen
framed READS_RETURN_ADDRESS__copy_after_saving, mov x0, x30
framed READS_RETURN_ADDRESS__strip, hint 7
framed READS_RETURN_ADDRESS__saved_word, ldr x0, [sp, 8]

    .p2align 4
.Lliteral:
    .quad 0x1122334488776655, 0x0102030405060708

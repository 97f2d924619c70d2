#include "entries.h"

/* Instructions that move. */

runnable NONE__five_instructions
    push %rbx
    .cfi_adjust_cfa_offset 8
    push %rdi
    .cfi_adjust_cfa_offset 8
    pop %rax
    .cfi_adjust_cfa_offset -8
    pop %rbx
    .cfi_adjust_cfa_offset -8
    ret
end NONE__five_instructions

runnable NONE__endbr
    endbr64
    lea 1(%rdi), %rax
    add %rax, %rax
    ret
end NONE__endbr

runnable NONE__padding_follows
    mov %edi, %eax
    ret
end NONE__padding_follows

runnable NONE__relative_load
    mov number(%rip), %rax
    ret
end NONE__relative_load

runnable NONE__relative_before_immediate
    xor %eax, %eax
    cmpl $1234567, number(%rip)
    sete %al
    ret
end NONE__relative_before_immediate

runnable NONE__two_short_branches
    js 1f
    jns 1f
    xchg %ax, %ax
    ud2
1:  mov %rdi, %rax
    ret
end NONE__two_short_branches

runnable NONE__flags_cross_the_jump
    test %edi, %edi
    je 1f
    mov %rdi, %rax
    js 2f
    ret
1:  mov $7, %eax
2:  inc %rax
    ret
end NONE__flags_cross_the_jump

runnable NONE__near_branch
    mov %edi, %eax
    test %edi, %edi
    {disp32} jne NONE__relative_load
    ret
end NONE__near_branch

runnable NONE__short_jump
    jmp NONE__near_branch
end NONE__short_jump

runnable NONE__jump_through_memory
    jmp *pointer(%rip)
end NONE__jump_through_memory

/* These return the return address that their callee saw. */
.macro calling name, call:vararg
runnable \name
    sub $8, %rsp
    .cfi_adjust_cfa_offset 8
    \call
    add $8, %rsp
    .cfi_adjust_cfa_offset -8
    ret
end \name
.endm
calling NONE__direct_call, call READS_RETURN_ADDRESS__load
calling NONE__call_through_memory, call *pointer(%rip)
calling NONE__call_through_register, call *%rsi

function NONE__recursion
    sub $8, %rsp
    .cfi_adjust_cfa_offset 8
    call NONE__recursion
    ud2
end NONE__recursion

function NONE__barrier
    lock orq $0, (%rsp)
    ret
end NONE__barrier

function NONE__stack_argument
    mov 8(%rsp), %rax
    ret
end NONE__stack_argument

function NONE__realigned_stack
    lea 8(%rsp), %r10
    .cfi_def_cfa r10, 0
    and $-32, %rsp
    push -8(%r10)
    lea -8(%r10), %rsp
    .cfi_def_cfa rsp, 8
    ret
end NONE__realigned_stack

function NONE__own_address
    lea NONE__own_address(%rip), %rax
    lea zeros(%rip), %rdx
    ret
end NONE__own_address

function NONE__first_alias
    label NONE__second_alias
    mov $1, %eax
    ret
end NONE__first_alias

/* Instructions that do not. */

function UNMOVABLE__call_returns_into_the_patch
    push %rax
    .cfi_adjust_cfa_offset 8
    call *%rdi
    pop %rcx
    .cfi_adjust_cfa_offset -8
    ret
end UNMOVABLE__call_returns_into_the_patch

.macro simple name, code:vararg
function \name
    \code
    mov $1, %eax
1:  ret
end \name
.endm
simple UNMOVABLE__jrcxz, jrcxz 1f
simple UNMOVABLE__system_call, syscall
simple UNMOVABLE__breakpoint, int3
simple UNMOVABLE__call_through_the_stack, call *256(%rsp)
simple UNDECODABLE__data, .byte 0x90, 0x90, 0x90, 0x90, 0x90, 0x06

function TOO_SHORT__no_padding
    ret
end TOO_SHORT__no_padding
    label NO_UNWIND_INFO__bare
    mov $1, %eax
    ret

function TOO_SHORT__unknown_code_follows
    ret
end TOO_SHORT__unknown_code_follows
    mov $1, %eax
    ret

/* Ways into the first bytes. */

function BRANCH_INTO_ENTRY__code_after_return
    ret
    mov $1, %eax
    ret
end BRANCH_INTO_ENTRY__code_after_return

.macro entered name, code:vararg
function \name
    xor %eax, %eax
.L\name:
    add $1000, %eax
    \code
    ret
end \name
.endm
entered BRANCH_INTO_ENTRY__own_loop, jne .LBRANCH_INTO_ENTRY__own_loop
entered BRANCH_INTO_ENTRY__label_taken, lea .LBRANCH_INTO_ENTRY__label_taken(%rip), %rdx
entered BRANCH_INTO_ENTRY__from_another, nop
entered BRANCH_INTO_ENTRY__called_from_another, nop
entered BRANCH_INTO_ENTRY__from_cold_part, jne entered.cold
entered BRANCH_INTO_ENTRY__absolute_table, jmp *(%rdi,%rsi,8)
entered BRANCH_INTO_ENTRY__relative_table, lea cases(%rip), %rdx
entered BRANCH_INTO_ENTRY__symbol, nop
    .set other_entry, .LBRANCH_INTO_ENTRY__symbol
#ifndef __PIC__
entered BRANCH_INTO_ENTRY__immediate, mov $.LBRANCH_INTO_ENTRY__immediate, %edx
#endif

function BRANCH_INTO_ENTRY__label_differences
    xor %eax, %eax
.Lnear:
    lea differences(%rip), %rdx
    lea .Lfar(%rip), %rcx
.Lfar:
    jmp *%rcx
end BRANCH_INTO_ENTRY__label_differences

function NONE__enters_others
    mov $1, %eax
    call .LBRANCH_INTO_ENTRY__called_from_another
    jmp .LBRANCH_INTO_ENTRY__from_another
end NONE__enters_others

entered LOOP_AT_ENTRY__own_loop, jne LOOP_AT_ENTRY__own_loop
entered LOOP_AT_ENTRY__from_cold_part, jne looping.cold.1
entered LOOP_AT_ENTRY__table, lea loop_cases(%rip), %rdx

function LOOP_AT_ENTRY__after_endbr
    endbr64
1:  sub $1000, %edi
    jg 1b
    ret
end LOOP_AT_ENTRY__after_endbr

/* Code that is not called. */

function NOT_CALLED__start
    .cfi_undefined rip
    mov $1, %eax
    ret
end NOT_CALLED__start

function NOT_CALLED__restorer
    .cfi_signal_frame
    mov $15, %eax
    syscall
end NOT_CALLED__restorer

function NOT_CALLED__inside_a_frame
    .cfi_def_cfa_offset 16
    add $8, %rsp
    .cfi_def_cfa_offset 8
    ret
end NOT_CALLED__inside_a_frame

function READS_RETURN_ADDRESS__runs_on
    mov $1, %eax
    label NOT_CALLED__second_entry
    mov (%rsp), %rax
    ret
end READS_RETURN_ADDRESS__runs_on

simple __x86_indirect_thunk_rax, nop
    .set NOT_CALLED__thunk, __x86_indirect_thunk_rax

/* Uses of the return address. */

runnable READS_RETURN_ADDRESS__load
    mov (%rsp), %rax
    ret
end READS_RETURN_ADDRESS__load

simple READS_RETURN_ADDRESS__store, mov %rdi, (%rsp)
simple READS_RETURN_ADDRESS__pop, pop %rdx
simple READS_RETURN_ADDRESS__address, mov %rsp, %rdx
simple READS_RETURN_ADDRESS__other_stack, mov (%rdi), %rsp
simple READS_RETURN_ADDRESS__tail_call, jne READS_RETURN_ADDRESS__two_tail_calls
simple READS_RETURN_ADDRESS__two_tail_calls, jne READS_RETURN_ADDRESS__load
simple READS_RETURN_ADDRESS__in_cold_part, jne reading.cold
entered READS_RETURN_ADDRESS__through_plt, jmp dlsym@PLT
entered READS_RETURN_ADDRESS__through_got, jmp *dlopen@GOTPCREL(%rip)
    .globl READS_RETURN_ADDRESS__store
entered READS_RETURN_ADDRESS__own_export, jmp READS_RETURN_ADDRESS__store@PLT
entered NONE__harmless_import, jmp getpid@PLT

function READS_RETURN_ADDRESS__by_frame_pointer
    push %rbp
    .cfi_def_cfa_offset 16
    mov %rsp, %rbp
    .cfi_def_cfa_register rbp
    .cfi_remember_state
    jne 1f
    pop %rbp
    .cfi_def_cfa rsp, 8
    ret
1:  .cfi_restore_state
    mov 8(%rbp), %rax
    ud2
end READS_RETURN_ADDRESS__by_frame_pointer

    .section .text.unlikely, "ax"
entered entered.cold, jmp .LBRANCH_INTO_ENTRY__from_cold_part
entered looping.cold.1, jmp LOOP_AT_ENTRY__from_cold_part
simple reading.cold, mov (%rsp), %rdx

    .section .rodata
    .p2align 3
number: .quad 1234567
zeros: .quad 0
cases: .long .Lentered.cold - cases, .LBRANCH_INTO_ENTRY__relative_table - cases
loop_cases: .long LOOP_AT_ENTRY__table - loop_cases
differences: .long 0, .Lnear - .Lfar

    .data
    .p2align 3
pointer: .quad READS_RETURN_ADDRESS__load
    .quad .LBRANCH_INTO_ENTRY__absolute_table

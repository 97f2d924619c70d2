/* For assembly whose functions are named REASON__what, after what the planner must say of them. */
/* clang-format off */
.macro label name
    .type \name, %function
\name:
.endm

.macro function name
    .p2align 4
    label \name
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

/* A function of one integer that planned.c calls, before and after it has moved the entry. */
.macro runnable name
    .pushsection runnable, "aw"
    .p2align 3
    .quad \name
    .popsection
    function \name
.endm

.section .note.GNU-stack, "", %progbits
.text

/* What each processor's assembly file provides for --libcalls, and what it calls.
 *
 * A route's stub jumps to the trampoline, which saves the registers and calls libcalls_enter().
 * To see the return too, it calls the target from a landing: one of many identical pieces of code,
 * each tied to one `struct call_site`, which holds the real return address. The stack stays exactly
 * as the caller made it, but for that one word. A landing's unwind information points to its site.
 *
 * A landing's frame has no size. GCC's unwinder cannot tell such a frame from its caller's, and
 * libunwind takes any size that it claims off the stack, whatever the rule for the stack pointer.
 * So a landing unwinds to a made-up frame, libcalls_caller, with the stack pointer eight bytes too
 * high, and that frame takes the eight bytes back. GCC's unwinder then sees two frames at different
 * addresses, and libunwind sees no net change of the stack pointer. */
#pragma once

#define LANDINGS 65536
#define LANDING_BYTES 16
#define CALL_SITE_BYTES 32

#ifdef __ASSEMBLER__

#define DW_CFA_expression 0x10
#define DW_CFA_val_expression 0x16
#define DW_OP_deref_size 0x94
#define DW_OP_const1s 0x09
#define DW_OP_const4u 0x0c
#define DW_OP_const8u 0x0e
#define DW_OP_dup 0x12
#define DW_OP_and 0x1a
#define DW_OP_plus 0x22
#define DW_OP_shl 0x24
#define DW_OP_plus_uconst 0x23
#define DW_OP_lit(number) (0x30 + (number))
#define DW_OP_breg(number) (0x70 + (number))
#define MINUS_8_IN_LEB128 0x78
/* Adds to an address the four bytes that lie `offset` after it. */
#define ADD_WORD_AT(offset) DW_OP_dup, DW_OP_plus_uconst, offset, DW_OP_deref_size, 4, DW_OP_plus

#else

#include <stdint.h>

struct route;
struct call_site;

/* Where the trampoline goes next. */
struct call_target {
    const void *target;
    const void *landing; /* NULL to jump to the target, which then returns to the caller. */
};

extern const char libcalls_trampoline[];
extern const char libcalls_landings[LANDINGS][LANDING_BYTES];
/* Does what the route's stub does. */
void libcalls_call_route(struct route *route);

/* `stack` is the caller's stack pointer. The return address may be changed. */
struct call_target libcalls_enter(struct route *route, uintptr_t *return_address, uintptr_t stack);
void libcalls_exit(const struct call_site *site, uintptr_t stack);

#endif

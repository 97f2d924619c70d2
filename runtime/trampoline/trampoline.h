/* What each processor's assembly file provides, for library calls and patched functions alike.
 *
 * A stub jumps to a trampoline, which saves the registers and calls a function of the runtime. To
 * see the return too, it calls the target from a landing: one of many small pieces of code, each
 * tied to one `struct call_site`, which holds the real return address. The stack stays exactly as
 * the caller made it, but for that one word.
 *
 * Landings are written as they are needed, into memory of the runtime's own module. So every
 * unwinder and debugger finds their unwind information.
 *
 * A landing's frame has no size. GCC's unwinder cannot tell such a frame from its caller's, and
 * libunwind takes any size that it claims off the stack, whatever the rule for the stack pointer.
 * So a landing unwinds to a made-up frame whose address is in its site, with the stack pointer
 * eight bytes too high, and that frame takes the eight bytes back. GCC's unwinder then sees two
 * frames at different addresses, and libunwind sees no net change of the stack pointer. */
#pragma once

#define LANDINGS 0x100000
/* A site has this size too, so each lies at the same distance from its landing. */
#define LANDING_BYTES 32
#define SITE_ENDS_SIGNAL_OFFSET 27

#ifdef __ASSEMBLER__

#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_CFA_val_expression 0x16
#define DW_OP_const1s 0x09
#define DW_OP_const4u 0x0c
#define DW_OP_const8u 0x0e
#define DW_OP_and 0x1a
#define DW_OP_minus 0x1c
#define DW_OP_plus 0x22
#define DW_OP_plus_uconst 0x23
#define DW_OP_shl 0x24
#define DW_OP_ge 0x2a
#define DW_OP_deref_size 0x94
#define DW_OP_lit(number) (0x30 + (number))
#define DW_OP_breg(number) (0x70 + (number))
#define MINUS_8_IN_LEB128 0x78
/* Turns the address of a landing into one that lies `into` bytes into its site, in six bytes. */
#define LANDING_TO_SITE(into)                                                                      \
    DW_OP_const4u, into, 0, 0, (LANDINGS * LANDING_BYTES) >> 24, DW_OP_plus

#else

#include <stdint.h>

/* Where a trampoline goes next. */
struct call_target {
    const void *target;
    const void *landing; /* NULL to jump to the target, which then returns to the caller. */
};

/* Aligned to a page. The sites follow at once. */
extern char dwell_landings[LANDINGS][LANDING_BYTES] __attribute__((visibility("hidden")));
/* Where each landing goes, and what that calls. */
struct call_site;
extern const char trampoline_return[];
void calls_exit(const struct call_site *site, uintptr_t stack, const uint64_t *saved);

/* The two trampolines, and what each calls. `stack` is the caller's stack pointer. The return
 * address may be changed. `saved` is for registers.h. */
struct route;
extern const char trampoline_of_libcalls[];
struct call_target libcalls_enter(struct route *route, uintptr_t *return_address, uintptr_t stack);
struct patched_function;
extern const char trampoline_of_patches[];
struct call_target patch_enter(struct patched_function *function, uintptr_t *return_address,
                               uintptr_t stack, const uint64_t *saved);

/* Finds which registers the trampolines must save. */
void trampoline_prepare(void);
/* Does what the route's stub does. */
void trampoline_call_route(struct route *route);

#endif

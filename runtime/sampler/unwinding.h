/* Steps from a frame to its caller's, by the rules of frame_rules.h. */
#pragma once

#include "os/sampling.h"
#include "plan/cfi.h"
#include "trampoline/sites.h"

/* Unwind tables can be wrong, so an address is tested before it is read. */
enum stack_access {
    STACK_OF_OTHER_THREAD,
    STACK_OWN,     /* Signals must be blocked. */
    STACK_TRUSTED, /* The thread's own, with rules that have been seen to work. */
};

struct unwinding {
    struct arch_registers registers;
    enum stack_access access;
    uintptr_t readable_page;
};

static inline bool unwinding_read(struct unwinding *unwinding, uintptr_t address, uintptr_t *word)
{
    enum { PAGE_BYTES_MIN = 4096 };

    if (unwinding->access == STACK_OF_OTHER_THREAD)
        return os_read_memory(address, word, sizeof *word) == sizeof *word;
    if (unwinding->access == STACK_OWN &&
        (address % sizeof *word != 0 ||
         (address / PAGE_BYTES_MIN + 1 != unwinding->readable_page && !os_probe_word(address))))
        return false;
    unwinding->readable_page = address / PAGE_BYTES_MIN + 1;
    *word = *(const uintptr_t *)address;
    return true;
}

/* Moves the registers to the caller's frame. Returns false if that cannot be found. */
static inline bool unwinding_step(struct unwinding *unwinding, const struct cfi_row *row)
{
    struct arch_registers *registers = &unwinding->registers;
    uintptr_t base = row->cfa_register == CFI_STACK_POINTER   ? registers->stack
                     : row->cfa_register == CFI_FRAME_POINTER ? registers->frame
                                                              : 0;
    uintptr_t cfa = base + (uintptr_t)row->cfa_offset, caller = registers->link;

    if (base == 0 || cfa < registers->stack || row->return_rule == CFI_ELSEWHERE ||
        (row->return_rule == CFI_IN_FRAME &&
         !unwinding_read(unwinding, cfa + (uintptr_t)row->return_offset, &caller)))
        return false;
    if (row->frame_rule == CFI_ELSEWHERE ||
        (row->frame_rule == CFI_IN_FRAME &&
         !unwinding_read(unwinding, cfa + (uintptr_t)row->frame_offset, &registers->frame)))
        registers->frame = 0;
    *registers = (struct arch_registers){arch_plain_address(caller), cfa, registers->frame, 0};
    return true;
}

/* Gives the frame's own return address. Returns the function whose timed call had replaced that, or
 * 0. After a tail call, that may not be the frame's function. */
static inline uintptr_t unwinding_leave_landing(struct unwinding *unwinding)
{
    uintptr_t callee = 0;
    const struct call_site *site = site_at(unwinding->registers.address);

    if (site && !(unwinding_read(unwinding, (uintptr_t)&site->callee, &callee) &&
                  unwinding_read(unwinding, (uintptr_t)&site->return_address,
                                 &unwinding->registers.address)))
        unwinding->registers.address = 0;
    return callee;
}

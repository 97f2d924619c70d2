/* Finds the call that takes a lock: the innermost one that is still open when the lock is released.
 * A function that returns with the lock held, as the constructor of a guard does, is a wrapper, and
 * acts for its caller.
 *
 * Each return address is judged once. At its first hold the stack is captured, and the release
 * settles it by comparing the two stacks. From then on, finding the taker takes one lookup, and
 * one more for each wrapper that was not inlined. */
#pragma once

#include "common/format/locks.h"
#include "sampler/unwinding.h"

enum taker_kind {
    TAKER_SETTLED,
    TAKER_WRAPPER,
    TAKER_CAPTURED, /* It belongs to one hold, which must settle or discard it. */
    TAKER_UNLOADED, /* Another module has its address now. */
};

struct taker {
    struct dwell_lock_site site;
    struct cfi_row row; /* Of a wrapper. */
    bool has_waited;    /* Of a captured one: a wait was recorded with its stand-in site. */
    /* An enum taker_kind. Once the taker is published it only changes to TAKER_UNLOADED, before any
     * code of the new module runs, so it needs no ordering. */
    _Atomic uint8_t kind;
};

extern struct taker *takers __attribute__((visibility("hidden")));
extern struct hash_table takers_by_address __attribute__((visibility("hidden")));

/* Returns false if there is no memory. */
bool takers_start(void);
void takers_forget(uintptr_t start, uintptr_t end);

static inline enum taker_kind taker_kind(const struct taker *taker)
{
    return atomic_load_explicit(&taker->kind, memory_order_relaxed);
}

static inline const struct taker *takers_look_up(uintptr_t address)
{
    FOR_EACH_CANDIDATE (number, &takers_by_address, address) {
        if (likely(takers[number - 1].site.address == address))
            return &takers[number - 1];
    }
    return NULL;
}

/* These are the registers of the frame that has called one of our wrappers. */
const struct taker *takers_find_slowly(uintptr_t address, uintptr_t stack, uintptr_t frame);

static inline const struct taker *takers_find(struct arch_registers caller)
{
    const struct taker *taker = takers_look_up(caller.address);

    return likely(taker && taker_kind(taker) == TAKER_SETTLED)
               ? taker
               : takers_find_slowly(caller.address, caller.stack, caller.frame);
}

/* Takes a captured taker, and gives the settled one. `releaser` is all zeros if the release was not
 * seen. */
const struct taker *takers_settle(const struct taker *captured, struct arch_registers releaser);
void takers_note_wait(const struct taker *taker);
/* For a lock that was not taken after all. */
void takers_discard(const struct taker *taker);

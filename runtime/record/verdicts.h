/* What the hooks do with each function, when that is not the same for all: a direct-mapped cache,
 * indexed by address. An entry is one word and any recent value will do, so it needs no ordering.
 */
#pragma once

#include "os/os.h"

enum verdict { VERDICT_TIMED, VERDICT_UNTIMED, VERDICT_EXCLUDED, VERDICT_UNKNOWN };
enum { VERDICTS = 1 << 20, VERDICT_BITS = 2 };

/* NULL when every call is timed. */
extern _Atomic uint64_t *verdicts;

static inline _Atomic uint64_t *verdict_entry(uintptr_t address)
{
    return &verdicts[address >> 3 & (VERDICTS - 1)];
}

/* VERDICT_UNKNOWN or more if the entry is another function's. */
static inline uint64_t verdict_peek(uintptr_t address)
{
    return atomic_load_explicit(verdict_entry(address), memory_order_relaxed) ^ address
                                                                                    << VERDICT_BITS;
}

static inline void verdict_set(uintptr_t address, enum verdict verdict)
{
    atomic_store_explicit(verdict_entry(address), address << VERDICT_BITS | verdict,
                          memory_order_relaxed);
}

bool verdicts_start(void);
/* For a function that is not in the cache. Returns the verdict for this one call. */
enum verdict verdict_decide(uintptr_t address);
/* Another module is now at these addresses. */
void verdicts_forget(uintptr_t start, uintptr_t end);

#include "process/mode.h"

INHERITED _Atomic uint8_t mode_word;
INHERITED _Atomic bool pause_flag;
/* Ordered by threads_alert(), as `pause_flag` is. */
static INHERITED _Atomic uint64_t resumed_ns;

void mode_set(enum hook_mode wanted)
{
    uint8_t old = current_mode();

    while (old != HOOKS_STOPPED && !atomic_compare_exchange_weak(&mode_word, &old, (uint8_t)wanted))
        continue;
}

void pause_set(bool is_on, uint64_t now_ns)
{
    atomic_store_explicit(&pause_flag, is_on, memory_order_relaxed);
    if (is_on)
        mode_set(HOOKS_PAUSED);
    else
        atomic_store_explicit(&resumed_ns, now_ns, memory_order_relaxed);
}

uint64_t pause_last_end_ns(void)
{
    return atomic_load_explicit(&resumed_ns, memory_order_relaxed);
}

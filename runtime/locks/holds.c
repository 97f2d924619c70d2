#include "locks/holds.h"

THREAD_LOCAL struct holds own_holds;

void holds_remove_inner(size_t index)
{
    size_t count = own_holds.count;

    for (; index + 1 < count; index++)
        own_holds.items[index] = own_holds.items[index + 1];
    atomic_signal_fence(memory_order_seq_cst);
    own_holds.count = index;
}

void holds_drop_oldest(void)
{
    const struct taker *taker = own_holds.items[0].taker;

    holds_remove_inner(0);
    if (taker_kind(taker) == TAKER_CAPTURED)
        takers_settle(taker, (struct arch_registers){0});
}

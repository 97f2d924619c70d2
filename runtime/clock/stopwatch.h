/* A view of a clock that stands still while recording is paused. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* One word, so that it needs no lock and no ordering. While running, the low bit is 0 and the rest
 * is the time skipped so far. While stopped, the low bit is 1 and the rest is the time shown. */
struct stopwatch {
    _Atomic uint64_t word;
};

static inline uint64_t stopwatch_read(const struct stopwatch *stopwatch, uint64_t now_ns)
{
    uint64_t word = atomic_load_explicit(&stopwatch->word, memory_order_relaxed);

    return word & 1 ? word >> 1 : now_ns - (word >> 1);
}

static inline void stopwatch_set_running(struct stopwatch *stopwatch, uint64_t now_ns,
                                         bool is_running)
{
    uint64_t shown_ns = stopwatch_read(stopwatch, now_ns);

    atomic_store_explicit(&stopwatch->word,
                          is_running ? (now_ns - shown_ns) << 1 : shown_ns << 1 | 1,
                          memory_order_relaxed);
}

/* How a thread of the program waits for the drain.
 *
 * It waits with signals blocked, and for as long as the drain gets something written. If the disk
 * stops answering, the wait ends the recording instead: after a second if someone wants the program
 * to end, and otherwise after a minute. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Zeroed for each thing that is waited for. */
struct stall {
    uint64_t writes, silent_ns;
    bool is_urgent;
};

/* Waits for a while, or until the word has another value. Returns false if the wait is given up. */
bool stall_wait(struct stall *stall, _Atomic uint32_t *word, uint32_t while_value);

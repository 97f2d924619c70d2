/* How a thread of the program waits for the drain without hanging on a dead disk.
 *
 * The thread waits with signals blocked, for as long as the drain's writes complete. When they stop
 * completing, the wait stops the recording so that the program can go on: after a second if a
 * signal asks the program to end, and otherwise after a minute. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The state of one wait. Zero it, then call stall_wait() in a loop. */
struct stall {
    uint64_t writes;    /* The last os_write_count() seen. */
    uint64_t silent_ns; /* How long that count has stood still. */
    bool is_urgent;     /* A signal has asked the program to end. */
};

/* Waits for a while, or until the word has another value. Returns false if the wait is given up. */
bool stall_wait(struct stall *stall, _Atomic uint32_t *word, uint32_t while_value);

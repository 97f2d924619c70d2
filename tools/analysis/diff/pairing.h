/* Which function of one trace is which of the other.
 *
 * Every function that the traces know of gets a pair number, and the root's is 0. A pair may have
 * only one side, and the clones of a function (.isra.0, .part.1) share theirs. */
#pragma once

#include "analysis/diff/diff.h"

struct pairing {
    GArray *numbers[SIDES]; /* uint32_t, by function id */
    uint32_t count;
};

/* Call it after the traces were walked. */
void pairing_init(struct pairing *pairing, struct trace *before, struct trace *after);
void pairing_clear(struct pairing *pairing);

/* A function that a later walk was the first to meet gets a pair of its own. */
uint32_t pairing_find(struct pairing *pairing, enum side side, uint32_t function);

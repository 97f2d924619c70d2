/* Matches the functions of one trace with those of the other.
 *
 * Every function of either trace gets a pair number, and the root's is 0. A pair may have only one
 * side. The clones of a function (.isra.0, .part.1) share one number. */
#pragma once

#include "analysis/diff/row.h"

struct pairing {
    GArray *numbers[SIDES]; /* uint32_t, by function id */
    uint32_t count;
};

/* Call it after the traces were walked. */
void pairing_init(struct pairing *pairing, struct trace *before, struct trace *after);
void pairing_clear(struct pairing *pairing);

/* The function's pair number. A function first seen after pairing_init() gets a new number. */
uint32_t pairing_find(struct pairing *pairing, enum side side, uint32_t function);

/* Turns the addresses that a block lists into functions, as the walk's query sees them. */
#pragma once

#include "trace/visitor.h"

/* A struct dwell_origin, resolved. It is laid out like the start of a struct call, so that the
 * inner loop can copy it at once. */
struct walk_origin {
    uint32_t function, group, flags, site;
};

/* Grows the walk's tables by function to hold the ids below `needed`. */
void walk_reserve_functions(struct walk *walk, uint32_t needed);
struct walk_origin walk_describe(struct walk *walk, uint32_t id);
struct walk_origin walk_resolve(struct walk *walk, const struct dwell_origin *origin);
/* The origin of "f (in child)", given that of f. */
struct walk_origin walk_rename_inherited(struct walk *walk, struct walk_origin origin);

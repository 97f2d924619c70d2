/* The walker's slow path: gaps, the edges of the query's range, and every op but a plain entry or
 * exit. */
#pragma once

#include "trace/visitor.h"

/* Takes the next step of the block, whatever it is. Returns false at the end of the block, at the
 * end of the query's range, and on damage. */
bool walk_slow_step(struct walk *walk);
/* Tells the visitor of a wait in the innermost call, unless the query leaves that out. */
void walk_show_wait(struct walk *walk, int64_t since_ns, struct duration wait);

/* Shows a visitor the time that samples stand for, as pieces that are CALL_FROM_SAMPLES.
 *
 * Each sample gets a share of its pool's measured time by its weight. Its whole stack is entered,
 * but only the functions below its holder take time, since the others have had it already. */
#pragma once

#include "trace/sample_index.h"

/* `walk` has no open call, and the pools have their times. */
void walk_samples(struct walk *walk, struct sample_index *index);
void walk_push_sampled(struct walk *walk, uint32_t function, enum path_kind kind);

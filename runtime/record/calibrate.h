/* Measures what the hooks cost, on the thread that pays it and all through the run. */
#pragma once

#include "record/ring.h"

/* Updates ring->cost, which is then never 0. Only during a visit. */
void calibrate(struct ring *ring);
/* Under --clock=exact, each event takes as long to leave the slow path as it took to reach it. */
void calibrate_note_arrival(struct ring *ring, uint64_t delay_ns);

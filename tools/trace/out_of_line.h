/* Finds the out-of-line copy of an inlined function, so that the two can be one row. */
#pragma once

#include "symbols/inlining.h"
#include "trace/module.h"

/* Returns an address in it, or 0 if the module has none. Of several clones, the one whose symbol
 * has no suffix is preferred. A part that the compiler split off is no copy. Thread-safe. */
uint64_t out_of_line_find(struct trace *trace, struct module *module,
                          const struct source_function *inlined);

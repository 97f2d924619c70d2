/* Resolves the run-time addresses in a block to functions and call sites. Thread-safe. */
#pragma once

#include "trace/function.h"

/* `known` is the calling thread's cache, which spares it the symbol lookup and the locks. */
uint32_t resolve_function(struct trace *trace, GHashTable *known, const struct process *process,
                          const struct dwell_origin *origin);
struct code_address resolve_address(const struct process *process, uint64_t address,
                                    uint32_t epoch);
/* The function that a frame of a sample is in. Code without a symbol is a FUNCTION_UNKNOWN. */
uint32_t resolve_sampled(struct trace *trace, GHashTable *known, const struct process *process,
                         struct code_address code);
uint32_t resolve_site(struct trace *trace, const struct process *process,
                      const struct dwell_origin *origin);

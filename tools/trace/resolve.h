/* Resolves the run-time addresses in a block to functions and call sites. Thread-safe. */
#pragma once

#include "trace/function.h"

/* `known` is the calling thread's cache, which spares it the symbol lookup and the locks. */
uint32_t resolve_function(struct trace *trace, GHashTable *known, const struct process *process,
                          const struct dwell_origin *origin);
struct code_address resolve_address(const struct process *process, uint64_t address,
                                    uint32_t epoch);
/* The function that a frame of a sample is in. Code without a symbol is a FUNCTION_UNKNOWN. */
uint32_t resolve_sampled(struct trace *trace, GHashTable *known, struct code_address code);

/* A function that some code is part of, and the line of it that the code belongs to. */
struct code_frame {
    uint32_t function;
    struct source_line line; /* `file` is NULL if it is not known. */
};

/* Sets `frames` to the function that resolve_sampled() gives, followed by those that are inlined at
 * `code`, innermost last. An inlined function has the id of its out-of-line copy, if there is one.
 */
void resolve_inlined(struct trace *trace, GHashTable *known, struct code_address code,
                     GArray *frames);
uint32_t resolve_site(struct trace *trace, const struct process *process,
                      const struct dwell_origin *origin, uint32_t callee);

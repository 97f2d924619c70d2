/* Finds the counted functions that a stack lacks because they ended in a tail call.
 *
 * A timed call says which place it was called from, and which timed function tail-called it. If a
 * place is known to call f, f is known to tail-call g, and g is found running for that place, then
 * f lies between the two. The same holds if f tail-calls other modules and g is in one.
 *
 * All this is in the blocks' tables of origins, so it is known before any walk. */
#pragma once

#include "trace/function.h"

/* `tasks` are as from tasks_plan(). Any thread may use the result. */
struct tail_calls *tail_calls_create(const GArray *tasks, struct trace *trace);
void tail_calls_destroy(struct tail_calls *tails);

/* Whether some calls of the function were only counted. */
bool tail_calls_is_counted(const struct tail_calls *tails, uint32_t function);
/* Appends the functions between the call that returns to `place` and `callee`, outermost first. It
 * appends none if the call may have taken several ways. */
void tail_calls_append(const struct tail_calls *tails, struct code_address place, uint32_t callee,
                       GArray *functions);

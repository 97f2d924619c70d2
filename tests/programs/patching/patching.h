/* What the programs that test patching share. */
#pragma once

#include "../scenario.h"

/* Calls of such a function stay calls, whatever the optimiser knows about it. */
#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

/* Enough for a function to be judged many times, and so to be only counted if the budget says so.
 */
enum { ROUNDS = 3000 };

#define TELL_CALLS(function, count) tell_calls(#function, count, count)

/* Finds which function a route leads to, and whether its calls are timed, counted or left alone. */
#pragma once

#include "libcalls/route.h"

/* Whether calls of this name may go through a stub at all. */
bool callee_may_be_routed(const char *name);
/* Returns the value for `route->callee`, given that the route's `source` holds `target`. Needs no
 * lock. */
uintptr_t callee_resolve(const struct route *route, const void *target, bool is_being_called);

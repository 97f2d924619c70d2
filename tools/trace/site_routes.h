/* The routes of patched calls, by the places that calls were made from.
 *
 * A timed call's site names the function that really called it, even if that was only counted. The
 * timed calls and spot checks of that function name its callers in turn, and so on up to the
 * holder. Where a function has several callers below one holder, each gets its share of the calls.
 * Samples fill in the callers of code that is not patched. */
#pragma once

#include "trace/sample_paths.h"
#include "trace/tail_calls.h"

struct route_choice {
    uint32_t route;
    bool is_estimate; /* The call may have come by another. */
};

/* Routes are added to `paths`. */
struct site_routes *site_routes_create(struct trace *trace, const struct tail_calls *tails,
                                       struct paths *paths, bool shows_inlined);
void site_routes_destroy(struct site_routes *routes);

/* `calls` has the number of calls for each pair of a holder's function and a site. */
void site_routes_add_calls(struct site_routes *routes, const struct pair_map *calls);
/* A sample has found that `caller` called `callee`, below a timed call of `holder`. */
void site_routes_add_sample(struct site_routes *routes, uint32_t holder, uint32_t caller,
                            uint32_t callee);
/* Call it after the last of those. Any thread may then call site_routes_find(). */
void site_routes_finish(struct site_routes *routes);

/* Returns `site` if it lies in patched code, and otherwise 0. */
uint32_t site_routes_key(const struct trace *trace, uint32_t site);
/* `time_ns` picks one of several routes. Returns false if the site says nothing. */
bool site_routes_find(const struct site_routes *routes, uint32_t holder, uint32_t site,
                      int64_t time_ns, struct route_choice *choice);

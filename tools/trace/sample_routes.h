/* Which functions lie between a timed call and its timed caller, as far as samples have seen.
 *
 * Such a list is a route, and is kept as a path. A long call takes the route that its own samples
 * show. Any other takes that of the next brief call between the same two functions, from the same
 * site, that had a sample. So each route gets about its share of their time. With few samples, and
 * for a batch of counted calls, site_routes.h decides if it can. */
#pragma once

#include "trace/site_routes.h"
#include "trace/visitor.h"

struct routed_call {
    uint32_t caller, callee; /* Functions. */
    uint32_t site;           /* See site_routes_key(). */
    guint thread;            /* Its index. */
    uint32_t depth;          /* The caller's. Nested pieces begin at the same time. */
    int64_t start_ns;
};

static inline struct routed_call routed_call_make(const struct walk *walk,
                                                  const struct call *caller, uint32_t callee,
                                                  uint32_t site, int64_t start_ns)
{
    return (struct routed_call){caller->function,
                                callee,
                                site_routes_key(walk->trace, site),
                                walk->thread->index,
                                (uint32_t)(caller - walk->stack),
                                start_ns};
}

struct routes *routes_create(void);
void routes_destroy(struct routes *routes);
void routes_add(struct routes *routes, struct routed_call call, uint32_t route, bool is_brief);
/* Call it after the last routes_add(). Any thread may then call routes_find(). */
void routes_finish(struct routes *routes);
struct route_choice routes_find(const struct routes *routes, const struct site_routes *by_site,
                                struct routed_call call, bool is_batch);

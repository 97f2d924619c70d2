/* From the site of a lock's event to the function of the source that took the lock.
 *
 * The runtime has found the innermost frame that spans the hold. The same rule then applies to the
 * functions inlined in that frame. One of the standard library, or one that the query hides, gives
 * way to its caller. */
#pragma once

#include "common/format/locks.h"
#include "trace/resolve.h"
#include "trace/visitor.h"

/* A cache, for one thread. */
struct lock_sites *lock_sites_create(struct trace *trace, const struct query *query);
void lock_sites_destroy(struct lock_sites *sites);

/* The function and its line. The function is FUNCTION_ROOT if the site is unknown. */
struct code_frame lock_sites_find(struct lock_sites *sites, const struct process *process,
                                  struct dwell_lock_site site, uint32_t epoch);
/* Whether the function of the site, or one that is inlined there, matches the query's `under`. */
bool lock_sites_is_under(struct lock_sites *sites, const struct process *process,
                         const struct dwell_lock_event *event);
/* The function that lock_sites_find() gives, but if its whole frame gives way, the walk's open
 * calls give the caller. */
uint32_t lock_sites_find_in_walk(struct lock_sites *sites, const struct walk *walk,
                                 const struct dwell_lock_event *event);

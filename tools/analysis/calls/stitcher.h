/* Whole calls, from the pieces that a walk shows.
 *
 * Nearly every call is one piece. The others go through a stitcher, which joins at once what it
 * can, and keeps the rest until every worker is done. Each call that a profile counts comes out
 * exactly once. A call whose beginning lies outside the trace or the query never does. */
#pragma once

#include "analysis/calls/whole_call.h"

/* Gets each finished call, and must clear it. */
typedef void whole_call_sink(void *context, struct whole_call *call);

struct stitcher *stitcher_create(whole_call_sink *sink, void *context);
void stitcher_destroy(struct stitcher *stitcher);
/* On entering a piece that is not CALL_NEW. */
void stitcher_enter(struct stitcher *stitcher, const struct walk *walk, const struct call *call);
/* On leaving a piece that is not a whole call. */
void stitcher_leave(struct stitcher *stitcher, const struct walk *walk, const struct call *call,
                    struct callee_list callees);
/* At the end of each stretch of blocks. */
void stitcher_end_stretch(struct stitcher *stitcher);
/* Takes what `part` still holds. */
void stitcher_merge(struct stitcher *stitcher, struct stitcher *part);
void stitcher_finish(struct stitcher *stitcher);

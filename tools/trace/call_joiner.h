/* Joins the pieces in which a walk shows a call into whole calls.
 *
 * Nearly every call is one piece. A call has several if its stack was suspended, or if it was open
 * at the edge of a block range. Each worker has its own joiner, which joins what it can at once and
 * holds the rest until all workers are done. Each call that a profile counts comes out exactly
 * once. A call that began outside the trace or the query never comes out. */
#pragma once

#include "trace/whole_call.h"

/* Gets each finished call, and must clear it. */
typedef void whole_call_sink(void *context, struct whole_call *call);

struct call_joiner *call_joiner_create(whole_call_sink *sink, void *context);
void call_joiner_destroy(struct call_joiner *joiner);
/* On entering a piece that is not CALL_NEW. */
void call_joiner_enter(struct call_joiner *joiner, const struct walk *walk,
                       const struct call *call);
/* On leaving a piece that is not a whole call. The call gets a copy of the values of each piece. */
void call_joiner_leave(struct call_joiner *joiner, const struct walk *walk, const struct call *call,
                       struct values values);
/* At the end of each block range. */
void call_joiner_end_range(struct call_joiner *joiner);
/* Takes what `part` still holds. */
void call_joiner_merge(struct call_joiner *joiner, struct call_joiner *part);
/* After the last merge: joins the remaining pieces and passes their calls to the sink. */
void call_joiner_finish(struct call_joiner *joiner);

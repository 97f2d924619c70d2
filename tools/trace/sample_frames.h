/* Sets the frames of a sample against the calls that a walk has open.
 *
 * The frames of timed calls are dropped. What remains are the functions below the innermost timed
 * call, and those between one timed call and the next. If the query shows inlined functions, each
 * frame also gives those that are inlined where it is. */
#pragma once

#include "trace/tail_calls.h"
#include "trace/visitor.h"

/* Functions that were called from the timed call at `depth`, outermost first. */
struct frame_group {
    uint32_t depth;
    uint32_t first, count; /* In `functions`. */
};

struct sample_frames {
    GArray *functions; /* uint32_t */
    GArray *groups;    /* Innermost first. The first is that of walk->top, and may be empty. */
    struct code_address code; /* Where the innermost function was. Its module may be NULL. */

    /* Private. */
    const struct tail_calls *tails;
    GArray *inlined;
    GArray *visibilities; /* uint8_t by function: an enum visibility plus 1, or 0 if not known. */
};

/* `tails` may be NULL. */
void sample_frames_init(struct sample_frames *frames, const struct tail_calls *tails);
void sample_frames_deinit(struct sample_frames *frames);
/* For a visitor's sample(), in a walk that shows every function. */
void sample_frames_resolve(struct sample_frames *frames, const struct walk *walk,
                           const struct dwell_sample *sample);

/* After sample_frames_resolve(): moves `code` out of the functions that `query` hides, to the call
 * in the function that gets their time. */
void sample_frames_leave_hidden(struct sample_frames *frames, const struct walk *walk,
                                const struct dwell_sample *sample, const struct query *query);

static inline const struct frame_group *sample_frames_group(const struct sample_frames *frames,
                                                            guint index)
{
    return &g_array_index(frames->groups, struct frame_group, index);
}

static inline const uint32_t *sample_frames_functions(const struct sample_frames *frames,
                                                      const struct frame_group *group)
{
    return group->count ? &g_array_index(frames->functions, uint32_t, group->first) : NULL;
}

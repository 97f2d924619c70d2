/* The open frames of the thread that is being encoded.
 *
 * Frames are indexed by depth, from 1. Frame 0 is a sentinel that lies above every stack. While a
 * block is open, a frame deeper than block.min_depth holds the number of its origin in place of its
 * time. The other frames were entered in earlier blocks, and have their origins in
 * track->origins. */
#pragma once

#include "common/format/encoder.h"

static_assert(DWELL_ORIGINS_MAX - 1 == DWELL_SLOT_TIME_MASK, "an origin takes the place of a time");

static inline struct dwell_slot *track_frames(const struct dwell_track *track)
{
    return track->frames.data;
}

static inline struct dwell_slot top_frame(const struct dwell_track *track)
{
    return track_frames(track)[track->depth];
}

/* Makes room for `count` more frames. */
bool track_reserve(struct dwell_track *track, size_t count);
struct dwell_origin frame_origin(const struct dwell_encoder *encoder, uint32_t depth);
/* Drops the frames deeper than `depth`. The caller adds the step that says so. */
void track_set_depth(struct dwell_encoder *encoder, uint32_t depth);

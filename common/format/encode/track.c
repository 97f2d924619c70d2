#include "common/format/encode/track.h"

bool track_reserve(struct dwell_track *track, size_t count)
{
    size_t frames = track->depth + count + 1;

    if (track->depth >= DWELL_DEPTH_MAX ||
        !dwell_buffer_reserve(&track->frames, frames * sizeof(struct dwell_slot)) ||
        !dwell_buffer_reserve(&track->origins, frames * sizeof(struct dwell_origin)))
        return false;
    track_frames(track)[0] = (struct dwell_slot){0, UINT64_MAX};
    return true;
}

struct dwell_origin frame_origin(const struct dwell_encoder *encoder, uint32_t depth)
{
    const struct dwell_origin *earlier = encoder->track->origins.data;
    const struct dwell_origin *table = encoder->origins.data;

    if (depth <= encoder->block.min_depth)
        return earlier[depth];
    return table[track_frames(encoder->track)[depth].when & DWELL_SLOT_TIME_MASK];
}

void track_set_depth(struct dwell_encoder *encoder, uint32_t depth)
{
    encoder->track->depth = depth;
    if (depth < encoder->block.min_depth)
        encoder->block.min_depth = depth;
    if (depth < encoder->track->unwound_depth)
        encoder->track->unwound_depth = 0;
}

bool dwell_track_push(struct dwell_track *track, const struct dwell_origin *origin, uint16_t tag,
                      uint64_t stack)
{
    if (!track_reserve(track, 1))
        return false;
    track->depth++;
    track_frames(track)[track->depth] = (struct dwell_slot){
        dwell_call_what(DWELL_SLOT_ENTER, origin->address, tag), dwell_slot_when(stack, 0)};
    ((struct dwell_origin *)track->origins.data)[track->depth] = *origin;
    if (origin->is_unwound)
        track->unwound_depth = track->depth;
    return true;
}

static void release_contexts(struct dwell_track *track)
{
    dwell_buffer_release(&track->suspended.frames);
    dwell_buffer_release(&track->suspended.nodes);
}

void dwell_track_reset(struct dwell_track *track)
{
    release_contexts(track);
    dwell_buffer_release(&track->counts);
    *track = (struct dwell_track){.frames = track->frames, .origins = track->origins};
}

void dwell_track_release(struct dwell_track *track)
{
    dwell_buffer_release(&track->frames);
    dwell_buffer_release(&track->origins);
    dwell_track_reset(track);
}

#include "common/format/encode/coroutines.h"

#include "common/format/encode/repair.h"
#include "common/format/encode/steps.h"
#include "common/format/encode/switches.h"
#include "common/format/encode/track.h"

static bool is_body(struct dwell_slot frame)
{
    return slot_kind(frame) == DWELL_SLOT_NOTE;
}

static bool is_inlined_in(struct dwell_slot frame, struct dwell_slot body)
{
    return is_body(body) && slot_stack(frame) + 16 == slot_stack(body);
}

void coroutines_end_body(struct dwell_encoder *encoder)
{
    if (!is_body(top_frame(encoder->track)))
        return;
    steps_add(encoder, DWELL_OP_EXIT);
    track_set_depth(encoder, encoder->track->depth - 1);
}

void coroutines_begin_body(struct dwell_encoder *encoder, struct dwell_slot note,
                           struct slots ahead)
{
    struct dwell_track *track = encoder->track;
    struct dwell_slot *frames = track_frames(track);
    bool is_inlined = slot_is_note(note.what, DWELL_NOTE_INLINED_IN_BODY);
    uint64_t address = dwell_slot_address(note.what);
    uint64_t stack = slot_stack(note) + (is_inlined ? 16 : 32);
    struct dwell_slot body = {dwell_call_what(DWELL_SLOT_NOTE, address, address),
                              dwell_slot_when(stack, 0)};
    uint32_t owner = track->depth;

    /* A call that is inlined in a callee of the body has the callee's return address, so it only
     * looks as if the body had made it. */
    if (!is_inlined && !is_body(top_frame(track)) &&
        (slot_stack(note) == slot_stack(top_frame(track)) ||
         (ahead.next < ahead.end && same_tag(ahead.next->what, top_frame(track).what))))
        return;
    while (owner > 0 && !is_body(frames[owner]) &&
           same_tag(frames[owner].what, top_frame(track).what))
        owner--;
    if (owner < track->depth && is_inlined_in(frames[owner + 1], frames[owner]) &&
        dwell_slot_address(frames[owner].what) == address &&
        (!is_inlined || stack == slot_stack(frames[owner])))
        return;
    if (dwell_slot_address(top_frame(track).what) == address) {
        if (is_body(top_frame(track)) && stack > slot_stack(top_frame(track)))
            frames[track->depth].when += (stack - slot_stack(top_frame(track)))
                                         << DWELL_SLOT_ADDRESS_SHIFT;
        return;
    }
    /* One coroutine hands over to the next by a tail call. */
    coroutines_end_body(encoder);
    repair_enter(encoder, body, ahead, switches_before_entry(encoder, body, ahead));
}

/* Gives a frame to the body of a C++20 coroutine that has no hooks: see modules/coroutines.h.
 *
 * The frame lies just above the calls that the body makes, and has a note's kind. Its stack pointer
 * is exact if one of those calls was inlined. */
#include "common/format/parts.h"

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
    uint32_t host = track->depth;

    /* What is inlined in a callee has that one's return address. */
    if (!is_inlined && !is_body(top_frame(track)) &&
        (slot_stack(note) == slot_stack(top_frame(track)) ||
         (ahead.next < ahead.end && same_tag(ahead.next->what, top_frame(track).what))))
        return;
    while (host > 0 && !is_body(frames[host]) && same_tag(frames[host].what, top_frame(track).what))
        host--;
    if (host < track->depth && is_inlined_in(frames[host + 1], frames[host]) &&
        dwell_slot_address(frames[host].what) == address &&
        (!is_inlined || stack == slot_stack(frames[host])))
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

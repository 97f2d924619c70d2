#include "common/format/encode/repair.h"

#include "common/format/encode/origins.h"
#include "common/format/encode/steps.h"
#include "common/format/encode/track.h"

enum {
    /* How far the stack pointer can be lowered by arguments that the compiler has yet to pop. */
    PENDING_POP_BYTES_MAX = 128,
    CATCHES_AHEAD_MAX = 8,
};

#define UNDECIDED UINT32_MAX

static uint64_t frame_height(const struct dwell_track *track, uint32_t depth)
{
    return dwell_stack_height(track, dwell_slot_stack(track_frames(track)[depth].when));
}

static uint64_t frame_address(const struct dwell_track *track, uint32_t depth)
{
    return dwell_slot_address(track_frames(track)[depth].what);
}

/* Whether the frame may be inlined in its caller. A region always counts as inlined. */
static bool shares_frame(const struct dwell_track *track, uint32_t depth)
{
    const struct dwell_slot *frame = &track_frames(track)[depth];

    return depth > 1 && same_tag(frame[0].what, frame[-1].what);
}

/* How many frames are left when all those lower than `limit` are taken off. */
static uint32_t depth_at_height(const struct dwell_track *track, uint64_t limit)
{
    uint32_t depth = track->depth;

    while (depth > 0 && frame_height(track, depth) < limit)
        depth--;
    return depth;
}

void repair_abandon(struct dwell_encoder *encoder, uint32_t depth)
{
    /* Unwound frames have no exits, so they end with the instrumented call that they made. */
    if (depth <= encoder->track->unwound_depth)
        depth = 0;
    if (depth >= encoder->track->depth)
        return;
    steps_add(encoder, DWELL_OP_ABANDON);
    steps_add_argument(encoder, encoder->track->depth - depth);
    track_set_depth(encoder, depth);
}

static uint32_t push(struct dwell_encoder *encoder, struct dwell_slot frame,
                     const struct dwell_origin *origin)
{
    struct dwell_track *track = encoder->track;
    uint32_t number = origins_add(encoder, origin);

    if (encoder->failed || !track_reserve(track, 1)) {
        encoder->failed = true;
        return 0;
    }
    frame.when = (frame.when & ~(uint64_t)DWELL_SLOT_TIME_MASK) | number;
    track_frames(track)[++track->depth] = frame;
    if (origin->is_unwound)
        track->unwound_depth = track->depth;
    return number;
}

/* Looks ahead for the depth of the innermost frame that is still live, or returns UNDECIDED. Frames
 * up to depth `sure` are known to be live. `nested` calls have been entered that are not among the
 * frames yet. */
static uint32_t find_live_depth(const struct dwell_track *track, uint32_t sure, struct slots ahead,
                                uint32_t nested)
{
    const struct dwell_slot *frames = track_frames(track);
    /* The previous event's stack pointer. A long step from it may be a switch. */
    uint64_t last = 0;
    uint32_t catches = 0;

    for (const struct dwell_slot *slot = ahead.next; slot < ahead.end; slot++) {
        uint32_t kind = slot->what & DWELL_SLOT_KIND_MASK;
        uint32_t depth = track->depth;

        if (kind == DWELL_SLOT_NOTE || dwell_slot_address(slot->what) < DWELL_REGION_LIMIT) {
            if (slot_is_note(slot->what, DWELL_NOTE_CATCH) && ++catches < CATCHES_AHEAD_MAX)
                nested = 0;
            else if (kind == DWELL_SLOT_NOTE && note_is_timed(slot->what))
                break;
            continue;
        }
        if (track->stacks.are_many && last && distance(slot_stack(*slot), last) >= NEAR_BYTES)
            break;
        last = slot_stack(*slot);
        if (nested > 0) {
            nested += kind == DWELL_SLOT_ENTER ? 1 : -1;
            continue;
        }
        while (depth > sure && frame_address(track, depth) != dwell_slot_address(slot->what))
            depth--;
        /* In a recursion, only the return address tells two frames of one function apart. */
        if (kind == DWELL_SLOT_EXIT && sure > 0 && same_call(frames[sure].what, slot->what) &&
            !same_tag(frames[depth].what, slot->what))
            return sure;
        if (kind == DWELL_SLOT_EXIT)
            return depth;
        /* The same call is being made again from the same place, so the earlier one has ended. */
        if (depth > sure && same_tag(frames[depth].what, slot->what) &&
            dwell_slot_stack(frames[depth].when) == dwell_slot_stack(slot->when))
            return depth - 1;
        nested = 1;
    }
    return UNDECIDED;
}

/* Ends the frames that cannot be callers of this entry, because they lie no higher on the stack. */
static void abandon_before_entry(struct dwell_encoder *encoder, struct dwell_slot slot,
                                 struct slots ahead)
{
    struct dwell_track *track = encoder->track;
    struct dwell_slot *frames = track_frames(track);
    uint64_t entry = dwell_stack_height(track, dwell_slot_stack(slot.when));
    uint32_t sure = track->depth;
    uint32_t live;

    while (sure > 0 && frame_height(track, sure) <= entry &&
           !same_tag(frames[sure].what, slot.what))
        sure--;
    while (sure < track->depth && shares_frame(track, sure + 1) &&
           entry - frame_height(track, sure + 1) <= PENDING_POP_BYTES_MAX)
        sure++;
    if (sure == track->depth)
        return;
    live = find_live_depth(track, sure, ahead, 1);
    if (live == UNDECIDED)
        live = sure;
    /* A frame that proved live is moved above the entry, so that the next call from the same place
     * does not put it in doubt again. */
    for (uint32_t depth = sure + 1; depth <= live; depth++) {
        frames[depth].when = dwell_slot_when(dwell_slot_stack(slot.when) + 16, frames[depth].when);
    }
    repair_abandon(encoder, live);
}

void repair_enter(struct dwell_encoder *encoder, struct dwell_slot slot, struct slots ahead,
                  bool starts_stack)
{
    struct dwell_origin origin = {.address = dwell_slot_address(slot.what),
                                  .epoch = encoder->track->epoch};
    uint32_t number;

    /* A hook may be filling the next slot just now. Pairs with the release in slot_store(). */
    if (ahead.next < ahead.end &&
        slot_is_note(__atomic_load_n(&ahead.next->what, __ATOMIC_ACQUIRE), DWELL_NOTE_SITE)) {
        origin.caller = dwell_slot_address(ahead.next->what);
        origin.hook = ahead.next->when;
    }
    if (origin.address < DWELL_REGION_LIMIT)
        slot =
            frame_of_region(track_frames(encoder->track) + encoder->track->depth, origin.address);
    else
        abandon_before_entry(encoder, slot, ahead);
    if (encoder->track->depth == 0)
        encoder->track->stacks.outermost = slot_stack(slot);
    number = push(encoder, slot, &origin);
    if (starts_stack)
        origins_mark_stack_start(encoder, &origin);
    encoder->block.calls++;
    encoder->block.events++;
    if (number < ORIGINS_NARROW) {
        steps_add(encoder, DWELL_OP_ENTER + number);
    } else {
        steps_add(encoder, DWELL_OP_ENTER_WIDE);
        steps_add_argument(encoder, number);
    }
}

uint32_t repair_find_exited(const struct dwell_track *track, struct dwell_slot slot)
{
    const struct dwell_slot *frames = track_frames(track);
    uint64_t address = dwell_slot_address(slot.what);
    uint64_t exit = dwell_stack_height(track, dwell_slot_stack(slot.when));
    uint32_t nearest = 0;

    if (address == 0)
        return frame_address(track, track->depth) < DWELL_REGION_LIMIT ? track->depth : 0;
    for (uint32_t depth = track->depth; depth > 0; depth--) {
        bool is_above = frame_height(track, depth) > exit;

        if (frame_address(track, depth) == address) {
            if (same_tag(frames[depth].what, slot.what))
                return depth;
            /* GCC can move the exit into a part of the function that it has split off. */
            if (!nearest)
                nearest = depth;
        }
        if (is_above && (nearest || !shares_frame(track, depth) ||
                         frame_height(track, depth - 1) != frame_height(track, depth)))
            break;
    }
    return nearest;
}

void repair_exit(struct dwell_encoder *encoder, struct dwell_slot slot)
{
    struct dwell_track *track = encoder->track;
    uint32_t depth = repair_find_exited(track, slot);
    bool is_region = dwell_slot_address(slot.what) == 0;

    encoder->block.events++;
    if (depth == 0 && !is_region) {
        encoder->block.strays += !(track->began_midway && track->depth == 0);
        /* With nothing else open, the time since the last event was this function's. */
        if (track->depth == 0) {
            repair_reopen(encoder, slot, false);
            depth = track->depth;
        }
    }
    if (depth == 0) {
        steps_add(encoder, DWELL_OP_NOTHING);
        return;
    }
    if (depth > track->unwound_depth) {
        repair_abandon(encoder, depth);
        steps_add(encoder, DWELL_OP_EXIT);
        track_set_depth(encoder, depth - 1);
    }
    repair_abandon(encoder, depth - 1);
}

/* The depth of the function that owns the stack frame at `target`, without the calls that are
 * inlined in it. */
static uint32_t depth_of_owner(const struct dwell_track *track, uint64_t target)
{
    uint32_t depth = depth_at_height(track, target);

    while (shares_frame(track, depth) && frame_height(track, depth - 1) == target)
        depth--;
    return depth;
}

/* Like repair_abandon(), but the regions of the function at `depth` stay open. */
static void abandon_but_for_regions(struct dwell_encoder *encoder, uint32_t depth)
{
    const struct dwell_track *track = encoder->track;

    while (depth < track->depth && frame_address(track, depth + 1) < DWELL_REGION_LIMIT)
        depth++;
    repair_abandon(encoder, depth);
}

/* Where the target of a jump is unknown, the calls that follow show which frames it has left. */
static void abandon_by_next_call(struct dwell_encoder *encoder, struct slots ahead)
{
    const struct dwell_track *track = encoder->track;

    for (const struct dwell_slot *slot = ahead.next; slot < ahead.end; slot++) {
        uint32_t kind = slot->what & DWELL_SLOT_KIND_MASK;
        uint32_t exited;

        if (kind == DWELL_SLOT_NOTE && note_is_timed(slot->what))
            return;
        if (kind == DWELL_SLOT_NOTE || dwell_slot_address(slot->what) < DWELL_REGION_LIMIT)
            continue;
        if (kind == DWELL_SLOT_ENTER) {
            uint64_t entry = dwell_stack_height(track, dwell_slot_stack(slot->when));
            uint32_t owner = depth_of_owner(track, entry);

            /* A function that calls setjmp() is never inlined, so this is no recursion within it.
             */
            if (owner > 0 && frame_height(track, owner) == entry &&
                same_call(track_frames(track)[owner].what, slot->what))
                repair_abandon(encoder, owner - 1);
            abandon_but_for_regions(encoder, depth_at_height(track, entry));
            abandon_before_entry(encoder, *slot, (struct slots){slot + 1, ahead.end});
            abandon_but_for_regions(encoder, find_live_depth(track, 0, ahead, 0));
        } else if ((exited = repair_find_exited(track, *slot))) {
            abandon_but_for_regions(encoder, exited);
        }
        return;
    }
}

/* A function that calls setjmp() is never inlined, so a jump to it leaves all calls that are
 * inlined in it. If that function is not instrumented, the frame at the target is itself such a
 * call, and the events ahead show whether it was left. */
void repair_jump(struct dwell_encoder *encoder, uint64_t stack, struct slots ahead)
{
    struct dwell_track *track = encoder->track;
    uint64_t target = dwell_stack_height(track, stack);
    uint32_t depth = depth_of_owner(track, target), top = depth_at_height(track, target);

    if (stack == 0) {
        abandon_by_next_call(encoder, ahead);
        return;
    }
    /* A patched function that was reached by a tail call looks inlined too, but goes on to exit. */
    if (frame_address(track, top) != frame_address(track, depth)) {
        abandon_but_for_regions(encoder, top);
        if (find_live_depth(track, top - 1, ahead, 0) == top)
            return;
    }
    abandon_but_for_regions(encoder, depth);
    if (depth > 0 && frame_height(track, depth) == target)
        abandon_but_for_regions(encoder, find_live_depth(track, depth - 1, ahead, 0));
}

/* The handler may be in the function that owns the frame, or in any that is inlined in it. */
void repair_catch(struct dwell_encoder *encoder, uint64_t stack, struct slots ahead)
{
    struct dwell_track *track = encoder->track;
    uint64_t target = dwell_stack_height(track, stack);
    uint32_t sure = depth_of_owner(track, target);

    repair_abandon(encoder, depth_at_height(track, target));
    if (sure < track->depth)
        abandon_but_for_regions(encoder, find_live_depth(track, sure, ahead, 0));
}

void repair_reopen_saved(struct dwell_encoder *encoder, uint64_t context, struct dwell_slot frame,
                         const struct dwell_origin *origin)
{
    uint32_t number = push(encoder, frame, origin);

    steps_add_before_gap(encoder, DWELL_OP_REOPEN);
    steps_add_argument(encoder, context);
    steps_add_argument(encoder, number);
}

void repair_reopen(struct dwell_encoder *encoder, struct dwell_slot frame, bool is_unwound)
{
    struct dwell_origin origin = {.address = dwell_slot_address(frame.what),
                                  .epoch = encoder->track->epoch,
                                  .is_unwound = is_unwound};

    if (origin.address < DWELL_REGION_LIMIT)
        frame =
            frame_of_region(track_frames(encoder->track) + encoder->track->depth, origin.address);
    repair_reopen_saved(encoder, 0, frame, &origin);
}

void repair_add_unwound(struct dwell_encoder *encoder, uint64_t address)
{
    struct dwell_slot frame = {dwell_call_what(DWELL_SLOT_ENTER, address, 0), UINT64_MAX};

    /* Only an outermost call has them. */
    if (encoder->track->depth != encoder->track->unwound_depth)
        return;
    steps_close_gap(encoder);
    repair_reopen(encoder, frame, true);
}

#include "common/format/encode/lookahead.h"

#include "common/format/encode/track.h"

enum { OPEN_FRAMES_MAX = 64, LEFT_FRAMES_MAX = 256, PUSHED_ARGUMENT_BYTES_MAX = 128 };

static bool is_call(struct dwell_slot slot)
{
    return slot_kind(slot) != DWELL_SLOT_NOTE &&
           dwell_slot_address(slot.what) >= DWELL_REGION_LIMIT;
}

static bool is_timed_note(struct dwell_slot slot)
{
    return slot_kind(slot) == DWELL_SLOT_NOTE && note_is_timed(slot.what);
}

/* A handler on the signal stack tells nothing of the other stacks. `altstack` follows the notes
 * among the slots that pass through here. */
static bool is_on_signal_stack(struct dwell_altstack *altstack, struct dwell_slot slot)
{
    if (slot_is_note(slot.what, DWELL_NOTE_ALTSTACK))
        *altstack = (struct dwell_altstack){dwell_slot_address(slot.what), slot.when};
    return dwell_altstack_holds(altstack, slot_stack(slot));
}

uint32_t depth_above_entry(const struct dwell_slot *frames, uint32_t depth, struct dwell_slot entry)
{
    while (depth > 0 && slot_stack(frames[depth]) < slot_stack(entry) &&
           !same_tag(frames[depth].what, entry.what)) {
        uint32_t owner = depth;

        /* An inlined call may have been entered with a lower stack pointer than its owner has
         * now. */
        while (owner > 1 && same_tag(frames[owner].what, frames[owner - 1].what))
            owner--;
        if (slot_stack(frames[owner]) >= slot_stack(entry))
            break;
        depth = owner - 1;
    }
    return depth;
}

bool lookahead_leaves_grown(struct dwell_slot exit, struct dwell_slot top, struct slots ahead)
{
    if (!may_have_grown(exit, top))
        return false;
    while (ahead.next < ahead.end && !is_call(*ahead.next))
        ahead.next++;
    return ahead.next == ahead.end ||
           distance(slot_stack(*ahead.next), slot_stack(exit)) >= NEAR_BYTES;
}

/* The thread's frames as the events ahead would leave them, if it had a single stack. */
struct replay {
    struct dwell_slot left[LEFT_FRAMES_MAX]; /* The first frames that ended without an exit. */
    uint32_t left_count, depth;
    struct dwell_slot frames[];
};

static void leave_down_to(struct replay *replay, uint32_t depth)
{
    for (uint32_t i = depth + 1; i <= replay->depth && replay->left_count < LEFT_FRAMES_MAX; i++)
        replay->left[replay->left_count++] = replay->frames[i];
    replay->depth = depth;
}

/* Returns whether the exit is from a frame that was left. */
static bool replay_exit(struct replay *replay, struct dwell_slot exit)
{
    const struct dwell_slot *frames = replay->frames;

    for (uint32_t depth = replay->depth;
         depth > 0 && slot_stack(frames[depth]) < slot_stack(exit) + NEAR_BYTES; depth--) {
        if (is_exit_of(exit, frames[depth], slot_stack(frames[depth - 1]))) {
            leave_down_to(replay, depth);
            replay->depth--;
            return false;
        }
    }
    for (uint32_t i = 0; i < replay->left_count; i++) {
        if (is_exit_of(exit, replay->left[i], 0) &&
            (!may_have_grown(exit, frames[replay->depth]) ||
             is_exact(exit, replay->left[i], i > 0 ? slot_stack(replay->left[i - 1]) : 0)))
            return true;
    }
    replay->depth -=
        dwell_slot_address(frames[replay->depth].what) == dwell_slot_address(exit.what);
    return false;
}

static void replay_jump(struct replay *replay, uint64_t target)
{
    uint32_t depth = replay->depth;

    while (depth > 0 && slot_stack(replay->frames[depth]) < target)
        depth--;
    leave_down_to(replay, depth);
}

bool lookahead_finds_switch(struct dwell_encoder *encoder, struct slots slots)
{
    const struct dwell_track *track = encoder->track;
    size_t frames = 1 + OPEN_FRAMES_MAX + (size_t)(slots.end - slots.next);
    struct dwell_altstack altstack = track->altstack;
    struct replay *replay;

    if (!dwell_buffer_reserve(&encoder->scratch, sizeof *replay + frames * sizeof *replay->frames))
        return false;
    replay = encoder->scratch.data;
    replay->left_count = 0;
    replay->depth = track->depth < OPEN_FRAMES_MAX ? track->depth : OPEN_FRAMES_MAX;
    replay->frames[0] = track_frames(track)[0];
    for (uint32_t i = 1; i <= replay->depth; i++)
        replay->frames[i] = track_frames(track)[track->depth - replay->depth + i];
    for (; slots.next < slots.end; slots.next++) {
        struct dwell_slot slot = *slots.next;

        if (is_on_signal_stack(&altstack, slot))
            continue;
        if (!is_call(slot)) {
            if (slot_is_note(slot.what, DWELL_NOTE_JUMP))
                replay_jump(replay, slot_stack(slot));
        } else if (slot_kind(slot) == DWELL_SLOT_ENTER) {
            leave_down_to(replay, depth_above_entry(replay->frames, replay->depth, slot));
            replay->frames[++replay->depth] = slot;
        } else if (lookahead_leaves_grown(slot, replay->frames[replay->depth],
                                          (struct slots){slots.next + 1, slots.end})) {
            replay->depth--;
        } else if (replay_exit(replay, slot)) {
            return true;
        }
    }
    return false;
}

/* Whether the thread comes back into the frame at `entered`, after a jump out of it. */
static bool comes_back(uint64_t entered, uint64_t room, struct slots ahead)
{
    for (; ahead.next < ahead.end; ahead.next++) {
        struct dwell_slot slot = *ahead.next;

        if ((is_call(slot) || is_timed_note(slot)) && distance(entered, slot_stack(slot)) < room)
            return slot_kind(slot) != DWELL_SLOT_ENTER;
    }
    return false;
}

enum relation lookahead_relate(const struct dwell_track *track, const struct stack_ends *stack,
                               struct dwell_slot entry, struct slots ahead)
{
    uint64_t top = slot_stack(stack->top), entered = slot_stack(entry);
    struct dwell_altstack altstack = track->altstack;
    bool is_far = top - entered >= NEAR_BYTES;
    /* Open calls that look exactly like either frame, as inlined recursion makes them. */
    uint32_t like_top = 0, like_entry = 0;

    for (; ahead.next < ahead.end; ahead.next++) {
        struct dwell_slot slot = *ahead.next;
        uint64_t here = slot_stack(slot);
        bool is_at_top = is_far && here > entered + PUSHED_ARGUMENT_BYTES_MAX &&
                         here + NEAR_BYTES > top && here <= slot_stack(stack->root);

        if (slot_is_note(slot.what, DWELL_NOTE_SUSPEND))
            return RELATION_UNKNOWN;
        if (is_on_signal_stack(&altstack, slot))
            continue;
        if (is_timed_note(slot) && here >= entered && (is_at_top || !is_far)) {
            bool is_jump = is_at_top && slot_is_note(slot.what, DWELL_NOTE_JUMP);

            return is_jump && comes_back(entered, (top - entered) / 2, ahead) ? RELATION_APART
                                                                              : RELATION_UNKNOWN;
        }
        if (!is_call(slot))
            continue;
        if (!is_far && distance(here, entered) >= FIBER_STACK_BYTES)
            return RELATION_UNKNOWN;
        if (slot_kind(slot) == DWELL_SLOT_ENTER) {
            if (is_at_top)
                return RELATION_APART;
            if (!is_far && is_exit_of(slot, entry, 0))
                like_entry++;
            else if (!is_far && is_exit_of(slot, stack->top, 0))
                like_top++;
        } else if (is_exit_of(slot, entry, top) && here >= entered) {
            /* A fiber that ends without ever being suspended also exits, but not with the top
             * frame's stack pointer. */
            if (like_entry-- == 0)
                return is_at_top ? RELATION_CALLED : RELATION_UNKNOWN;
        } else if (is_exit_of(slot, stack->top, 0) && like_top-- == 0) {
            return RELATION_APART;
        }
    }
    return RELATION_UNKNOWN;
}

size_t lookahead_open_frames(struct slots slots, uint64_t stack, bool is_noted,
                             struct dwell_slot *exits, size_t capacity)
{
    size_t count = 0, nested = 0;

    for (; slots.next < slots.end && count < capacity && !is_timed_note(*slots.next);
         slots.next++) {
        struct dwell_slot slot = *slots.next;
        bool is_entry = slot_kind(slot) == DWELL_SLOT_ENTER;

        if (!is_call(slot))
            continue;
        if (!is_noted && nested + is_entry <= 1 && distance(slot_stack(slot), stack) >= NEAR_BYTES)
            break;
        if (is_entry) {
            nested++;
        } else if (nested > 0) {
            nested--;
        } else {
            exits[count++] = slot;
            stack = slot_stack(slot);
        }
    }
    return count;
}

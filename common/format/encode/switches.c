#include "common/format/encode/switches.h"

#include "common/format/encode/locate.h"
#include "common/format/encode/lookahead.h"
#include "common/format/encode/repair.h"
#include "common/format/encode/steps.h"
#include "common/format/encode/track.h"

enum {
    UNKNOWN_FRAMES_MAX = 128,
    /* A switch alone takes less time, so the program ran for most of such a gap. */
    LONG_GAP_TICKS = 20000 / DWELL_TICK_NS,
};

/* The `what` of the call that returned in the last step, or 0. Its frame is still in the array,
 * just past the top frame. */
static uint64_t last_return(const struct dwell_encoder *encoder)
{
    const uint16_t *ops = encoder->streams[DWELL_STREAM_OPS].data;

    return encoder->block.steps > 0 && ops[encoder->block.steps - 1] == DWELL_OP_EXIT
               ? track_frames(encoder->track)[encoder->track->depth + 1].what
               : 0;
}

/* Whether the thread has many stacks. If that is not known yet, it reads ahead, at most once in a
 * chunk. `slots` begin with the event being encoded. */
static bool has_many_stacks(struct dwell_encoder *encoder, struct slots slots)
{
    struct dwell_stacks *stacks = &encoder->track->stacks;

    if (!stacks->are_many && !encoder->has_looked_for_switch) {
        encoder->has_looked_for_switch = true;
        stacks->are_many = lookahead_finds_switch(encoder, slots);
    }
    return stacks->are_many;
}

static struct context describe(const struct dwell_track *track, uint32_t first,
                               uint64_t noted_stack)
{
    return (struct context){.stack = noted_stack ? noted_stack : slot_stack(top_frame(track)),
                            .ends = locate_ends(track, first, track->depth),
                            .is_noted = noted_stack != 0};
}

void dwell_track_suspend(struct dwell_track *track, uint64_t noted_stack)
{
    struct dwell_encoder between_blocks = {.track = track, .block.min_depth = track->depth};

    track->stacks.are_noted |= noted_stack != 0;
    if (track->depth > 0)
        contexts_save(&between_blocks, 1, describe(track, 1, noted_stack));
    track->depth = track->unwound_depth = 0;
}

enum leaving { LEAVE_AFTER_GAP, LEAVE_BEFORE_GAP, LEAVE_FOR_GOOD };

/* Moves the frames from depth `first` on into a context. On a thread that seems to have one stack
 * they are recorded as abandoned, but saved anyway, in case one of them returns later. */
static void save_frames(struct dwell_encoder *encoder, uint32_t first, enum leaving leaving,
                        uint64_t noted_stack)
{
    struct dwell_track *track = encoder->track;
    struct context context;

    if (first > track->depth)
        return;
    context = describe(track, first, noted_stack);
    context.last_return = last_return(encoder);
    context.was_ended = leaving == LEAVE_FOR_GOOD || !track->stacks.are_many;
    contexts_save(encoder, first, context);
    if (context.was_ended) {
        repair_abandon(encoder, first - 1);
        return;
    }
    if (leaving == LEAVE_AFTER_GAP)
        steps_add(encoder, DWELL_OP_SUSPEND);
    else
        steps_add_before_gap(encoder, DWELL_OP_SUSPEND);
    steps_add_argument(encoder, context.stack);
    steps_add_argument(encoder, track->depth - first + 1);
    track_set_depth(encoder, first - 1);
}

/* Counts a switch that no note has timed. */
static void count_unseen_switch(struct dwell_encoder *encoder)
{
    uint64_t ticks = encoder->gap_is_open ? dwell_gap_program_ticks(steps_open_gap(encoder)) : 0;

    if (ticks <= LONG_GAP_TICKS)
        ticks = 0;
    encoder->unseen_switches.count++;
    encoder->unseen_switches.long_count += ticks > 0;
    encoder->unseen_switches.long_ticks += ticks;
}

/* Suspends the current stack and resumes the one at `place`. Frames deeper than `place` stay
 * suspended. `is_timed` says that a note gave the time of the switch. */
static void resume(struct dwell_encoder *encoder, struct place place, bool is_timed)
{
    struct dwell_track *track = encoder->track;
    struct dwell_contexts *contexts = &track->suspended;
    struct context context = *context_at(contexts, place.context);
    uint64_t returned = track->depth > 0 ? last_return(encoder) : 0;
    /* With copied stacks, the last exit may have belonged to the resumed stack already. The switch
     * then came before the open gap. */
    bool was_earlier =
        returned && distance(slot_stack(top_frame(track)), context.stack) < NEAR_BYTES &&
        same_call(returned, place.inner_what ? place.inner_what : context.last_return);

    track->stacks.are_many = true;
    if (track->depth > 0 && !is_timed && !was_earlier)
        count_unseen_switch(encoder);
    save_frames(encoder, 1, was_earlier ? LEAVE_BEFORE_GAP : LEAVE_AFTER_GAP, 0);
    for (uint32_t number = context.outermost; number;) {
        const struct saved_frame *saved = saved_frame_at(contexts, number);

        repair_reopen_saved(encoder, context.was_ended ? 0 : context.stack, saved->frame,
                            &saved->origin);
        number = saved->inner;
    }
    contexts_forget(contexts, place.context);
    if (place.inner_what)
        save_frames(encoder, place.depth + 1, LEAVE_BEFORE_GAP, 0);
}

/* Resumes a stack whose top frames were never seen: they were entered on another thread, or before
 * the track began. They are rebuilt from their exits in `slots`. `noted_stack` is the stack pointer
 * in the note of the switch, or 0. */
static void resume_unknown(struct dwell_encoder *encoder, struct slots slots, uint64_t stack,
                           uint64_t noted_stack)
{
    struct dwell_track *track = encoder->track;
    struct dwell_slot *exits;
    struct place known = {0};
    size_t count, unknown = 0;

    if (!dwell_buffer_reserve(&encoder->scratch, UNKNOWN_FRAMES_MAX * sizeof *exits))
        return;
    exits = encoder->scratch.data;
    count = lookahead_open_frames(slots, stack, noted_stack != 0, exits, UNKNOWN_FRAMES_MAX);
    for (; unknown < count; unknown++) {
        known = locate_open_frame(track, exits[unknown]);
        if (known.depth || (known = locate_suspended_frame(track, exits[unknown], slots)).context)
            break;
    }
    if (known.context)
        resume(encoder, known, noted_stack != 0);
    else
        save_frames(encoder, known.depth + 1, LEAVE_AFTER_GAP, 0);
    encoder->block.strays += unknown > 0 && known.depth == 0 && !track->began_midway;
    while (unknown-- > 0) {
        struct dwell_origin origin = {.address = dwell_slot_address(exits[unknown].what),
                                      .epoch = track->epoch};

        repair_reopen_saved(encoder, noted_stack, exits[unknown], &origin);
    }
}

void switches_before_exit(struct dwell_encoder *encoder, struct dwell_slot exit, struct slots ahead)
{
    struct dwell_track *track = encoder->track;
    const struct dwell_slot *frames = track_frames(track);
    struct slots slots = {ahead.next - 1, ahead.end};
    uint64_t stack = slot_stack(exit);
    struct place open, suspended = {0};
    uint32_t depth;

    if (dwell_slot_address(exit.what) == 0 || dwell_is_on_altstack(track, stack))
        return;
    if (!track->stacks.are_many && lookahead_leaves_grown(exit, top_frame(track), ahead))
        return;
    open = locate_open_frame(track, exit);
    depth = open.depth;
    if (depth == 0 || (track->stacks.are_copied && (open.inner_what || !open.is_exact)))
        suspended = locate_suspended_frame(track, exit, slots);
    if (!track->stacks.are_many && !suspended.is_exact && may_have_grown(exit, top_frame(track)))
        return;
    if (suspended.context &&
        (depth == 0 || suspended.is_exact > open.is_exact ||
         (suspended.is_exact == open.is_exact && open.inner_what && !suspended.inner_what))) {
        track->stacks.are_copied |=
            suspended.is_exact && locate_is_overwritten(&track->suspended, suspended.context);
        resume(encoder, suspended, false);
    } else if (depth > 0) {
        while (depth < track->depth &&
               dwell_slot_address(frames[depth + 1].what) < DWELL_REGION_LIMIT)
            depth++;
        if (depth < track->depth && has_many_stacks(encoder, slots))
            count_unseen_switch(encoder);
        save_frames(encoder, depth + 1, LEAVE_AFTER_GAP, 0);
    } else if (!repair_find_exited(track, exit)) {
        track->stacks.are_many |=
            has_stack_pointer(top_frame(track)) &&
            distance(stack, slot_stack(top_frame(track))) >= FIBER_STACK_BYTES;
        if (track->stacks.are_many || (track->depth == 0 && !track->began_midway))
            resume_unknown(encoder, slots, stack, 0);
    }
}

/* Whether the thread has many stacks. It reads ahead to find out only if the entry looks like a
 * switch. */
static bool suspects_switch(struct dwell_encoder *encoder, struct dwell_slot entry,
                            struct slots slots)
{
    struct dwell_track *track = encoder->track;
    uint64_t top = slot_stack(top_frame(track)), stack = slot_stack(entry);

    if (!has_stack_pointer(top_frame(track)))
        return track->stacks.are_many;
    track->stacks.are_many |= distance(top, stack) >= FRAME_BYTES_MAX;
    if (track->stacks.are_many || (switches_are_unlikely(track) && top - stack < FIBER_STACK_BYTES))
        return track->stacks.are_many;
    if (top - stack < NEAR_BYTES) {
        struct stack_ends ends = locate_ends(track, 1, track->depth);

        if (!locate_starts_stack(track, &ends, entry, (struct slots){slots.next + 1, slots.end}))
            return false;
    }
    return has_many_stacks(encoder, slots);
}

/* Suspends the current stack for a new one that begins with `entry`. Returns whether the two
 * overlap. */
static bool start_stack(struct dwell_encoder *encoder, struct dwell_slot entry)
{
    struct dwell_track *track = encoder->track;
    struct stack_ends left = locate_ends(track, 1, track->depth);
    bool overlaps = slot_stack(entry) + NEAR_BYTES / 2 > slot_stack(left.top) &&
                    slot_stack(entry) < slot_stack(left.root) + FIBER_START_BYTES_MIN;

    track->stacks.are_copied |= overlaps;
    if (!overlaps)
        track->stacks.root_what = entry.what;
    save_frames(encoder, 1, LEAVE_AFTER_GAP, 0);
    return overlaps;
}

bool switches_before_entry(struct dwell_encoder *encoder, struct dwell_slot entry,
                           struct slots ahead)
{
    struct dwell_track *track = encoder->track;
    const struct dwell_slot *frames = track_frames(track);
    struct slots slots = {ahead.next - 1, ahead.end};
    uint64_t stack = slot_stack(entry), limit = UINT64_MAX;
    struct stack_ends own = {0};
    uint32_t depth, context = 0;

    if (dwell_slot_address(entry.what) < DWELL_REGION_LIMIT || dwell_is_on_altstack(track, stack) ||
        dwell_is_on_altstack(track, slot_stack(top_frame(track))))
        return false;
    if (!track->stacks.home)
        track->stacks.home =
            track->depth > 0 ? slot_stack(locate_ends(track, 1, track->depth).root) : stack;
    if (!suspects_switch(encoder, entry, slots))
        return false;
    depth = depth_above_entry(frames, track->depth, entry);
    /* depth_above_entry() stops at a frame with the entry's tag, since the entry may be inlined in
     * it. That frame is no limit if the entry lies far above the whole stack. */
    if (has_stack_pointer(frames[depth])) {
        own = locate_ends(track, 1, depth);
        limit = stack < slot_stack(own.root) + NEAR_BYTES ? slot_stack(own.top) : limit;
    }
    if (depth < track->depth || limit >= stack + NEAR_BYTES)
        context = locate_caller(track, entry, slots, limit);
    if (context &&
        !locate_starts_stack(track, &context_at(&track->suspended, context)->ends, entry, ahead)) {
        resume(encoder, (struct place){.context = context}, false);
        return false;
    }
    if (!has_stack_pointer(top_frame(track)))
        return track->stacks.are_copied;
    if (context || limit == UINT64_MAX ||
        (depth < track->depth && same_tag(entry.what, own.root.what)) ||
        (stack <= limit ? locate_starts_stack(track, &own, entry, ahead)
                        : stack > slot_stack(own.root)))
        return start_stack(encoder, entry);
    if (depth < track->depth)
        count_unseen_switch(encoder);
    save_frames(encoder, depth + 1, LEAVE_AFTER_GAP, 0);
    return false;
}

void switches_before_jump(struct dwell_encoder *encoder, struct dwell_slot note, struct slots ahead)
{
    struct dwell_track *track = encoder->track;
    const struct dwell_slot *frames = track_frames(track);
    uint64_t target = slot_stack(note), top = slot_stack(top_frame(track));
    bool is_jump = slot_is_note(note.what, DWELL_NOTE_JUMP);
    uint32_t first = track->depth + 1;
    uint32_t context;

    if (target == 0 || dwell_is_on_altstack(track, target) || dwell_is_on_altstack(track, top))
        return;
    track->stacks.are_many |=
        has_stack_pointer(top_frame(track)) && distance(top, target) >= FRAME_BYTES_MAX;
    context = locate_landing(track, target, ahead);
    if (context && has_many_stacks(encoder, (struct slots){ahead.next - 1, ahead.end})) {
        if (is_jump)
            steps_close_gap(encoder);
        resume(encoder, (struct place){.context = context}, is_jump);
        return;
    }
    while (first > 1 && slot_stack(frames[first - 1]) < target)
        first--;
    if (has_stack_pointer(top_frame(track)) && top >= target + FRAME_BYTES_MAX)
        first = 1;
    if (is_jump && first <= track->depth &&
        distance(target, slot_stack(frames[first])) >= NEAR_BYTES) {
        has_many_stacks(encoder, (struct slots){ahead.next - 1, ahead.end});
        save_frames(encoder, first, first > 1 ? LEAVE_FOR_GOOD : LEAVE_AFTER_GAP, 0);
    }
}

void switches_suspend(struct dwell_encoder *encoder, uint64_t stack)
{
    encoder->track->stacks.are_many = encoder->track->stacks.are_noted = true;
    save_frames(encoder, 1, LEAVE_AFTER_GAP, stack);
}

void switches_resume(struct dwell_encoder *encoder, uint64_t stack, bool has_moved,
                     struct slots ahead)
{
    struct dwell_track *track = encoder->track;
    uint32_t context;

    track->stacks.are_many = true;
    steps_close_gap(encoder);
    /* Boost.Context can call a function on the stack before it returns from the switch. */
    if (slot_stack(top_frame(track)) - stack < NEAR_BYTES && !track->stacks.are_copied)
        return;
    context = locate_noted(track, stack, ahead);
    if (!context) {
        encoder->block.strays += has_moved;
        resume_unknown(encoder, ahead, stack, stack);
        return;
    }
    track->stacks.are_copied |= locate_is_overwritten(&track->suspended, context);
    resume(encoder, (struct place){.context = context}, true);
}

bool switches_are_mostly_unseen(const struct dwell_encoder *encoder)
{
    uint64_t ticks = encoder->track->now - encoder->block.start_ns / DWELL_TICK_NS;

    /* A few long gaps among many switches are interruptions of the thread, not work of the
     * program. */
    return encoder->unseen_switches.long_count * 16 >= encoder->unseen_switches.count &&
           encoder->unseen_switches.long_ticks > ticks / 10;
}

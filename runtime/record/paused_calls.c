#include "record/paused_calls.h"

#include "modules/exclude.h"
#include "process/session.h"
#include "process/settings.h"

#include <string.h>

enum {
    FIRST_FRAMES = 256,
    /* Set in a frame that is not to be recorded. */
    FRAME_EXCLUDED = DWELL_SLOT_UNTIMED,
    /* The notes of the time before the frames. */
    TIME_SLOTS = 2,
};

/* One look at a thread's stack. */
struct view {
    uint64_t state;
    uint32_t depth, reopened;
    struct dwell_slot *frames;
};

static struct view view_of(const struct paused_calls *calls)
{
    /* Shows the frames to the drain. Pairs with the releases in arch_replace() and set_depth(). */
    uint64_t state = atomic_load_explicit(&calls->state, memory_order_acquire);

    /* The acquire pairs with the release in make_room(). */
    return (struct view){state, (uint32_t)state,
                         atomic_load_explicit(&calls->reopened, memory_order_relaxed),
                         __atomic_load_n(&calls->frames, __ATOMIC_ACQUIRE)};
}

/* Fails if a signal handler has changed the stack since `view`. */
static bool set_depth(struct paused_calls *calls, struct view view, uint32_t depth)
{
    return arch_replace(&calls->state, view.state, view.state + PAUSED_CHANGE - view.depth + depth);
}

bool paused_calls_are_pending(const struct ring *ring)
{
    struct view view = view_of(&ring->writer->paused);

    return view.depth > view.reopened;
}

bool paused_calls_thread_has_begun(const struct ring *ring)
{
    return ring->cost.timed_ps != 0 || view_of(&ring->writer->paused).reopened > 0;
}

/* The old memory stays, for a hook that a signal has interrupted. */
static bool make_room(struct paused_calls *calls, uint32_t depth)
{
    uint32_t capacity = MAX(MIN(depth, DWELL_DEPTH_MAX) * 4, FIRST_FRAMES);
    struct dwell_slot *grown;

    if (depth < calls->capacity)
        return true;
    if (capacity <= depth || !(grown = os_map(capacity * sizeof *grown)))
        return false;
    memcpy(grown, calls->frames, depth * sizeof *grown);
    /* Pairs with the acquire in view_of(). */
    __atomic_store_n(&calls->frames, grown, __ATOMIC_RELEASE);
    calls->capacity = capacity;
    return true;
}

/* Fails if the place is that of a reopened frame, whose end only a visit can record. */
static bool try_to_enter(struct ring *ring, struct dwell_slot frame)
{
    struct paused_calls *calls = &ring->writer->paused;
    struct view view;

    os_lock(&ring->lock);
    view = view_of(calls);
    if (view.depth >= view.reopened && make_room(calls, view.depth)) {
        calls->frames[view.depth] = frame;
        atomic_store_explicit(&ring->writer->slow_gap, 0, memory_order_relaxed);
        set_depth(calls, view, view.depth + 1);
    }
    os_unlock(&ring->lock);
    return view.depth >= view.reopened;
}

static void enter(struct dwell_slot frame)
{
    uint64_t signals = os_block_signals();
    struct ring *ring;
    struct visit visit;

    os_wipe_if_forked();
    ring = session_await_running() ? visit_adopt_ring() : NULL;
    while (ring && !try_to_enter(ring, frame) && visit_begin(&visit, 0))
        visit_end(&visit, NULL);
    os_restore_signals(signals);
}

static bool is_region(uint64_t what)
{
    return dwell_slot_address(what) < DWELL_REGION_LIMIT;
}

static bool can_be_excluded(uint64_t what)
{
    return settings.features & DWELL_FEATURE_FILTER && !is_region(what);
}

static bool is_excluded(uint64_t what)
{
    return can_be_excluded(what) && exclude_covers(dwell_slot_address(what));
}

/* Whether the exit is from a call that the ring does not know of. */
static bool unwind_to_exit(struct paused_calls *calls, uint64_t what)
{
    uint64_t address = dwell_slot_address(what);

    for (;;) {
        struct view view = view_of(calls);
        uint32_t depth = view.depth;
        bool is_found;

        if (depth <= view.reopened)
            return false;
        while (address && depth > view.reopened &&
               dwell_slot_address(view.frames[depth - 1].what) != address)
            depth--;
        is_found = depth > view.reopened;
        if (!is_found && is_excluded(what))
            return true;
        depth -= is_found && (address || is_region(view.frames[depth - 1].what));
        if (set_depth(calls, view, depth))
            return is_found;
    }
}

void paused_calls_track_slowly(uint64_t what, uintptr_t stack)
{
    if (own_writer->is_scratch)
        return;
    if (what & DWELL_SLOT_ENTER)
        enter((struct dwell_slot){what, stack});
    else if (!unwind_to_exit(&own_writer->paused, what) && !is_excluded(what))
        writer_append((struct event){what, stack, 0, 0}, clock_counter(), true);
}

/* How many frames outlive a jump to `stack`, counting all that are reopened. */
static uint32_t depth_after_jump(struct view view, uintptr_t stack)
{
    uint32_t kept = view.depth;

    for (uint32_t depth = view.depth; depth > view.reopened; depth--) {
        if (view.frames[depth - 1].when < stack)
            kept = depth - 1;
        else if (view.frames[depth - 1].when != DWELL_REGION_STACK)
            break;
    }
    return kept;
}

bool paused_calls_absorb_note(enum dwell_note note, uintptr_t stack)
{
    struct paused_calls *calls = &own_writer->paused;
    struct view view;
    uint32_t kept;

    if (note != DWELL_NOTE_JUMP && note != DWELL_NOTE_CATCH && note != DWELL_NOTE_LEAVE)
        return false;
    do {
        view = view_of(calls);
        kept = depth_after_jump(view, stack);
    } while (kept != view.depth && !set_depth(calls, view, kept));
    return kept > view.reopened || !paused_calls_thread_has_begun(own_ring);
}

static void mark_excluded(struct dwell_slot *frames, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++) {
        if (is_excluded(frames[i].what))
            __atomic_fetch_or(&frames[i].what, FRAME_EXCLUDED, __ATOMIC_RELAXED);
    }
}

void paused_calls_mark_excluded(void)
{
    struct view view = view_of(&own_writer->paused);

    mark_excluded(view.frames, view.reopened, view.depth);
}

static void reopen(struct ring *ring, struct reading *reading, struct view view)
{
    if (view.depth <= view.reopened || !ring_make_room(ring, TIME_SLOTS))
        return;
    /* The thread may have had events while the pause was ending. */
    ring_put(ring, dwell_note_what(DWELL_NOTE_TIME, 1),
             pause_is_on() ? reading->until_ns : MIN(pause_last_end_ns(), reading->until_ns));
    ring_put(ring, dwell_note_what(DWELL_NOTE_PAUSED, 0), reading->paused_ns);
    reading->paused_ns = 0;
    for (uint32_t i = view.reopened; i < view.depth && ring_make_room(ring, 1); i++) {
        if (!(view.frames[i].what & FRAME_EXCLUDED))
            ring_put(ring, dwell_note_what(DWELL_NOTE_REOPEN, view.frames[i].when),
                     view.frames[i].what);
    }
}

/* A hook that began in the pause may have left these just as the drain reopened them. */
static void close_left_frames(struct ring *ring, struct view view)
{
    for (uint32_t i = view.reopened; i > view.depth && ring_make_room(ring, 1); i--) {
        struct dwell_slot frame = view.frames[i - 1];
        uint64_t what = is_region(frame.what) ? 0 : frame.what & ~(uint64_t)DWELL_SLOT_KIND_MASK;

        if (!(frame.what & FRAME_EXCLUDED))
            ring_put(ring, what | DWELL_SLOT_EXIT | DWELL_SLOT_UNTIMED,
                     dwell_slot_when(frame.when, 0));
    }
}

void paused_calls_reopen(struct ring *ring, struct reading *reading)
{
    struct paused_calls *calls = &ring->writer->paused;
    struct view view = view_of(calls);

    close_left_frames(ring, view);
    reopen(ring, reading, view);
    atomic_store_explicit(&calls->reopened, 0, memory_order_relaxed);
    /* Even if it is empty: the visit undoes what an interrupted hook did to `slow_gap`. */
    set_depth(calls, view, 0);
}

void paused_calls_reopen_batch(struct ring *ring, struct reading *reading)
{
    struct paused_calls *calls = &ring->writer->paused;
    struct view view = view_of(calls);

    view.depth = MIN(view.depth, view.reopened + PAUSED_CALLS_BATCH_SLOTS - TIME_SLOTS);
    for (uint32_t i = view.reopened; i < view.depth; i++) {
        if (can_be_excluded(view.frames[i].what))
            exclude_prepare_address(dwell_slot_address(view.frames[i].what));
    }
    mark_excluded(view.frames, view.reopened, view.depth);
    reopen(ring, reading, view);
    atomic_store_explicit(&calls->reopened, MAX(view.depth, view.reopened), memory_order_relaxed);
}

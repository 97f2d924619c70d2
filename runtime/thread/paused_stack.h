/* The calls that a thread has entered during a pause, and not yet left. When recording
 * resumes they are reopened, that is, written to the ring as calls in progress. The thread does
 * that on its next slow path. The drain does it for a thread that is blocked.
 *
 * A signal handler can come anywhere in a hook, and recording can resume meanwhile. So a hook makes
 * its change with one instruction, which fails if anything has changed since it looked. An entry
 * also sends the next event down the slow path, so that nothing is recorded beneath a frame that
 * has not been reopened.
 *
 * The drain never changes the stack. It only raises `reopened`, with the thread's lock held. At
 * most one hook that began in the pause can still enter a call without that lock. */
#pragma once

#include "thread/thread.h"

/* The low half of `state` is the depth. The high half counts changes. */
#define PAUSED_CHANGE (UINT64_C(1) << 32)

/* A snapshot of a thread's paused stack. */
struct paused_view {
    uint64_t state;
    uint32_t depth, reopened;
    struct dwell_slot *frames;
};

static inline struct paused_view paused_stack_view(const struct paused_calls *calls)
{
    /* Shows the frames to the drain. Pairs with the releases in arch_replace() and
     * paused_stack_set_depth(). */
    uint64_t state = atomic_load_explicit(&calls->state, memory_order_acquire);

    /* The acquire pairs with the release in make_room(). */
    return (struct paused_view){state, (uint32_t)state,
                                atomic_load_explicit(&calls->reopened, memory_order_relaxed),
                                __atomic_load_n(&calls->frames, __ATOMIC_ACQUIRE)};
}

/* Fails if a signal handler has changed the stack since `view`. */
static inline bool paused_stack_set_depth(struct paused_calls *calls, struct paused_view view,
                                          uint32_t depth)
{
    return arch_replace(&calls->state, view.state, view.state + PAUSED_CHANGE - view.depth + depth);
}

static inline bool slot_is_region(uint64_t what)
{
    return dwell_slot_address(what) < DWELL_REGION_LIMIT;
}

/* Whether some frames have not been reopened yet. */
bool paused_stack_is_pending(const struct thread *thread);
/* False for a thread that was paused all along, and that the drain has not found blocked. */
bool paused_stack_thread_has_begun(const struct thread *thread);

/* Call this before entering the slow path, since `is_excluded` may wait for the drain. */
void paused_stack_mark_excluded(struct paused_view view, bool (*is_excluded)(uintptr_t address));
/* For the thread itself, on the slow path. Leaves the stack empty. */
void paused_stack_reopen(struct thread *thread, struct reading *reading);
/* For the drain. The ring's chunk must have room for these slots, so some frames may be left. */
enum { PAUSED_STACK_BATCH_SLOTS = 512 };
void paused_stack_reopen_batch(struct thread *thread, struct reading *reading);

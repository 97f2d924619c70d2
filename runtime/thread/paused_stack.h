/* The calls that a thread has entered during a pause, and not yet left. They are kept so that they
 * can be reopened: by the thread on its next visit, or by the drain if the thread is blocked.
 *
 * A signal handler can come anywhere in a hook, and recording can resume meanwhile. So a hook makes
 * its change with one instruction, which fails if anything has changed since it looked. An entry
 * also sends the next event down the slow path, so that nothing is recorded beneath a frame that
 * has not been reopened.
 *
 * The drain never changes the stack. It only raises `reopened`, with the ring's lock held. At most
 * one hook that began in the pause can still enter a call without that lock. */
#pragma once

#include "thread/thread.h"

#define PAUSED_CHANGE (UINT64_C(1) << 32)

/* One look at a thread's stack. */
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

/* Whether the ring is behind the stack. */
bool paused_stack_is_pending(const struct thread *thread);
/* False for a thread that was paused all along, and that the drain has not found blocked. */
bool paused_stack_thread_has_begun(const struct thread *thread);

/* The first comes before the slow path, since it may need the drain, and the second on it. */
void paused_stack_mark_excluded(struct paused_view view, bool (*is_excluded)(uintptr_t address));
void paused_stack_reopen(struct thread *thread, struct reading *reading);
/* For the drain. The ring's chunk must have room for these slots, so some frames may be left. */
enum { PAUSED_STACK_BATCH_SLOTS = 512 };
void paused_stack_reopen_batch(struct thread *thread, struct reading *reading);

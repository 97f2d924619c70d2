#include "process/vfork.h"

#include "process/session.h"
#include "record/visit.h"
#include "wrap/next.h"

void *vfork_prepare(uintptr_t stack)
{
    uint64_t signals = os_block_signals();
    struct ring *ring;

    /* The child could not start the drain. */
    session_start_drain_early();
    ring = session_is_running() ? visit_adopt_ring() : NULL;
    if (ring)
        ring->vfork_stack = stack;
    os_restore_signals(signals);
    return next_function(WRAPPED_vfork);
}

void vfork_set_child_gone(bool is_gone)
{
    struct ring *ring = visit_current_ring();

    if (!ring || !ring->vfork_stack)
        return;
    ring->vfork_child_gone_ns = is_gone ? os_now_ns() : 0;
    atomic_store(&ring->writer->slow_gap, 0);
}

void vfork_end_child_frames(struct ring *ring)
{
    if (!ring->vfork_child_gone_ns)
        return;
    if (ring->chunk) {
        ring_put(ring, dwell_note_what(DWELL_NOTE_TIME, 0), ring->vfork_child_gone_ns);
        ring_put(ring, dwell_note_what(DWELL_NOTE_JUMP, 0) | DWELL_SLOT_UNTIMED,
                 dwell_slot_when(ring->vfork_stack, 0));
    }
    ring->vfork_child_gone_ns = ring->vfork_stack = 0;
}

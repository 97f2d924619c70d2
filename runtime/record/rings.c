/* The list of all rings of the process. */
#include "dwell/text.h"
#include "process/settings.h"
#include "record/ring.h"

#include <string.h>

enum { WRITERS_PER_SLAB = 512 };

THREAD_LOCAL struct ring *own_ring;

static uint32_t generation;
static struct {
    struct os_lock lock;
    struct ring *_Atomic first;
    struct ring *first_free;
    struct writer *next_writer;
    uint32_t writers_left, last_serial;
    _Atomic uint32_t alerts;
} rings;

struct ring *rings_first(void)
{
    /* Sequentially consistent with the store in add_ring(), and with the session's state: whoever
     * stops the session sees the ring, or its thread sees the stop. */
    return atomic_load(&rings.first);
}

static struct ring *add_ring(void)
{
    struct ring *ring;

    if (rings.writers_left == 0) {
        rings.next_writer = os_map_wiped_on_fork(WRITERS_PER_SLAB * sizeof(struct writer));
        rings.writers_left = rings.next_writer ? WRITERS_PER_SLAB : 0;
    }
    ring = keep_memory(sizeof *ring + settings.queue_chunks * sizeof *ring->queue);
    if (!ring || rings.writers_left == 0)
        return NULL;
    rings.writers_left--;
    ring->writer = rings.next_writer++;
    ring->generation = generation;
    ring->next = rings_first();
    /* Pairs with rings_first(). */
    atomic_store(&rings.first, ring);
    return ring;
}

struct ring *ring_create(void)
{
    struct ring *ring;

    os_lock(&rings.lock);
    ring = rings.first_free ? rings.first_free : add_ring();
    if (ring) {
        rings.first_free = ring->next_free;
        ring->serial = ++rings.last_serial;
    }
    os_unlock(&rings.lock);
    if (!ring)
        return NULL;
    thread_clock_start(&ring->clock, os_tid());
    /* Shows the clock to whoever reads the state. */
    atomic_store(&ring->state, RING_ACTIVE);
    return ring;
}

void ring_recycle(struct ring *ring)
{
    struct writer *writer = ring->writer;

    atomic_store(&ring->state, RING_FREE);
    atomic_store_explicit(&writer->slow_gap, 0, memory_order_relaxed);
    writer->paused.state = 0;
    writer->paused.reopened = 0;
    writer->outermost_stack = 0;
    ring->named_ns = ring->altstack_bytes = ring->vfork_child_gone_ns = 0;
    ring->is_saved_for_fork = false;
    holes_free_chunks(&ring->holes);
    dwell_track_reset(&ring->track);
    os_lock(&rings.lock);
    ring->next_free = rings.first_free;
    rings.first_free = ring;
    os_unlock(&rings.lock);
}

void rings_forget(void)
{
    memset(&rings, 0, sizeof rings);
    generation++;
}

bool ring_is_inherited(const struct ring *ring)
{
    return ring->generation != generation;
}

void rings_alert(void)
{
    /* Sequentially consistent with visit_end(): it sees the new count, or our 0 comes last. */
    atomic_fetch_add(&rings.alerts, 1);
    for (struct ring *ring = rings_first(); ring; ring = ring->next)
        atomic_store(&ring->writer->slow_gap, 0);
}

uint32_t rings_alert_count(void)
{
    return atomic_load(&rings.alerts);
}

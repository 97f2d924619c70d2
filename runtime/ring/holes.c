/* Lists a ring's holes, and decides when their chunks can be reused. */
#include "ring/holes.h"

#include "ring/pool.h"

#include <string.h>

enum {
    ABANDONED_MAX = 8,
    /* Two handlers whose stack heights differ by less than this are not nested, since a signal
     * frame is larger. */
    SAME_HEIGHT_BYTES = 512,
};

struct hole {
    const struct dwell_slot *slot; /* NULL once it is filled. */
    uint64_t height;               /* On the stack, of the next call; 0 until there is one. */
    uint32_t chunk;                /* 0 if its pool has been retired. */
    bool is_abandoned;
};

static struct hole *first_hole(const struct holes *holes)
{
    return holes->list.data;
}

static size_t hole_count(const struct holes *holes)
{
    return holes->list.bytes / sizeof(struct hole);
}

static bool holds_chunk(const struct holes *holes, uint32_t chunk)
{
    for (size_t i = 0; i < hole_count(holes); i++) {
        if (first_hole(holes)[i].chunk == chunk)
            return true;
    }
    return false;
}

static void remove_hole(struct holes *holes, size_t index)
{
    struct hole *hole = first_hole(holes) + index;
    uint32_t chunk = hole->chunk;

    memmove(hole, hole + 1, (hole_count(holes) - index - 1) * sizeof *hole);
    holes->list.bytes -= sizeof *hole;
    if (chunk && !holds_chunk(holes, chunk))
        pool_give(chunk, DWELL_CHUNK_SLOTS);
}

static void remove_filled_and_abandoned(struct holes *holes)
{
    size_t abandoned = 0;

    for (size_t i = hole_count(holes); i-- > 0;) {
        const struct hole *hole = first_hole(holes) + i;

        if (!hole->slot || (hole->is_abandoned && ++abandoned > ABANDONED_MAX))
            remove_hole(holes, i);
    }
}

/* Takes the stack height of the first call after the newest holes, which their handler made. */
static void note_call(struct holes *holes, uint64_t height)
{
    for (struct hole *hole = first_hole(holes); hole < first_hole(holes) + hole_count(holes);
         hole++) {
        hole->is_abandoned |= hole->height != 0 && hole->height < height + SAME_HEIGHT_BYTES;
        if (hole->height == 0)
            hole->height = height;
    }
}

static bool awaits_call(const struct holes *holes)
{
    return hole_count(holes) > 0 && first_hole(holes)[hole_count(holes) - 1].height == 0;
}

static bool is_call(const struct dwell_slot *slot)
{
    /* Pairs with the release in slot_store(). */
    uint64_t what = __atomic_load_n(&slot->what, __ATOMIC_ACQUIRE);
    uint32_t kind = what & DWELL_SLOT_KIND_MASK;

    return (kind == DWELL_SLOT_ENTER || kind == DWELL_SLOT_EXIT) &&
           dwell_slot_address(what) >= DWELL_REGION_LIMIT;
}

static void look_for_call(struct holes *holes, const struct dwell_track *track,
                          const struct dwell_slot *slot, const struct dwell_slot *end)
{
    for (; slot < end && awaits_call(holes); slot++) {
        if (is_call(slot))
            note_call(holes, dwell_stack_height(track, dwell_slot_stack(slot->when)));
    }
}

void holes_release_chunk(struct holes *holes, uint32_t chunk, const struct dwell_encoder *encoder)
{
    const struct dwell_track *track = encoder->track;
    const struct dwell_slot *const *found = encoder->holes.data;
    const struct dwell_slot *next = pool_chunk(chunk)->slots;
    const struct dwell_slot *end = next + pool_chunk(chunk)->header.used_slots;
    bool has_holes = false;

    os_lock(&holes->lock);
    for (size_t i = 0; i < encoder->holes.bytes / sizeof(void *); i++) {
        if (found[i] < pool_chunk(chunk)->slots || found[i] >= end)
            continue;
        look_for_call(holes, track, next, found[i]);
        next = found[i] + 1;
        /* If there is no memory to list the hole, its chunk is never used again. */
        dwell_buffer_append(&holes->list, &(struct hole){.slot = found[i], .chunk = chunk},
                            sizeof(struct hole));
        has_holes = true;
    }
    look_for_call(holes, track, next, end);
    if (!has_holes)
        pool_give(chunk, pool_chunk(chunk)->header.used_slots);
    remove_filled_and_abandoned(holes);
    os_unlock(&holes->lock);
}

bool holes_reclaim(struct holes *holes, const struct dwell_slot *slot)
{
    bool was_passed = false;

    os_lock(&holes->lock);
    for (size_t i = 0; i < hole_count(holes); i++) {
        if (first_hole(holes)[i].slot == slot) {
            first_hole(holes)[i].slot = NULL;
            was_passed = true;
        }
    }
    os_unlock(&holes->lock);
    return was_passed;
}

void holes_free_chunks(struct holes *holes)
{
    os_lock(&holes->lock);
    while (hole_count(holes) > 0)
        remove_hole(holes, hole_count(holes) - 1);
    os_unlock(&holes->lock);
}

void holes_detach_chunks(struct holes *holes)
{
    os_lock(&holes->lock);
    for (size_t i = 0; i < hole_count(holes); i++)
        first_hole(holes)[i].chunk = 0;
    os_unlock(&holes->lock);
}

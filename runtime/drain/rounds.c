#include "drain/rounds.h"

#include "drain/drain.h"
#include "drain/store.h"
#include "process/session.h"
#include "process/settings.h"
#include "record/pool.h"
#include "record/silent.h"

bool rounds_save_ready(struct saver *saver, void (*between)(void))
{
    bool has_saved = false;

    for (struct ring *ring = rings_first(); ring; ring = ring->next) {
        if (!saver_save(saver, ring, ring_chunks_worth_saving(ring)))
            continue;
        has_saved = true;
        if (between)
            between();
    }
    return has_saved;
}

struct backlog rounds_measure_backlog(void)
{
    struct backlog backlog = {0};

    for (const struct ring *ring = rings_first(); ring; ring = ring->next) {
        backlog.ready_rings += ring_backlog(ring) >= ring_block_chunks();
        backlog.is_dire |= ring_backlog(ring) >= settings.ring_chunks - settings.ring_chunks / 8;
    }
    return backlog;
}

static void save_all_sealed(struct saver *saver, struct ring *ring)
{
    while (saver_save(saver, ring, 1))
        continue;
}

static void reap_if_gone(struct saver *saver, struct ring *ring)
{
    if (os_thread_exists(ring->clock.tid) || !os_try_lock(&ring->lock))
        return;
    ring_close(ring);
    os_unlock(&ring->lock);
    save_all_sealed(saver, ring);
    if (ring_backlog(ring) == 0 && !atomic_load(&ring->is_claimed))
        ring_recycle(ring);
}

/* Returns whether there were any. */
static bool collect_from_ended_threads(struct saver *saver)
{
    bool has_found = false;

    for (struct ring *ring = rings_first(); ring; ring = ring->next) {
        if (atomic_load(&ring->state) == RING_ENDING) {
            save_all_sealed(saver, ring);
            reap_if_gone(saver, ring);
            has_found = true;
        }
    }
    return has_found;
}

void rounds_supply_pool(struct saver *saver)
{
    int status = 0;
    bool has_saved = false;

    if (!(pool_ran_out() || pool_is_low()) || !drain_is_working()) {
        if (pool_has_waiters())
            pool_announce();
        return;
    }
    if (!collect_from_ended_threads(saver) || pool_is_low() || pool_is_small())
        status = pool_grow();
    /* With no room for more, the chunks that there are must go round faster. */
    if (status < 0) {
        drain_dismiss_helpers();
        for (struct ring *ring = rings_first(); ring; ring = ring->next)
            has_saved |= saver_save(saver, ring, 1);
        if (!has_saved && pool_is_empty() && (status = pool_grow_anywhere()) < 0)
            session_stop(store_loss(status));
    }
    pool_announce();
}

void rounds_watch(struct saver *saver)
{
    for (struct ring *ring = rings_first(); ring; ring = ring->next) {
        uint32_t state = atomic_load(&ring->state);

        saver_save(saver, ring, 1);
        if (state == RING_ENDING || (state == RING_ACTIVE && !silent_watch(ring)))
            reap_if_gone(saver, ring);
    }
}

/* Its thread may be on the slow path, and waiting for us. */
static bool lock_while_serving(struct saver *saver, struct ring *ring)
{
    static _Atomic uint32_t never;

    while (!os_try_lock(&ring->lock)) {
        if (!drain_is_working())
            return false;
        rounds_supply_pool(saver);
        if (!rounds_save_ready(saver, NULL))
            os_wait(&never, 0, 50 * NS_PER_US);
    }
    return true;
}

void rounds_save_everything(struct saver *saver)
{
    /* After the first barrier, a hook that can still fill a slot has its claim in the cursor. After
     * the second, it has filled the slot, or will see that the cursor has moved. */
    for (struct ring *ring = rings_first(); ring; ring = ring->next) {
        if (lock_while_serving(saver, ring))
            os_unlock(&ring->lock);
    }
    rings_alert();
    os_barrier_all_threads();
    for (struct ring *ring = rings_first(); ring && lock_while_serving(saver, ring);
         ring = ring->next) {
        save_all_sealed(saver, ring);
        ring_close(ring);
        os_unlock(&ring->lock);
    }
    os_barrier_all_threads();
    for (struct ring *ring = rings_first(); ring; ring = ring->next) {
        save_all_sealed(saver, ring);
        holes_forget_chunks(&ring->holes);
    }
}

#include "drain/supply.h"

#include "drain/collect.h"
#include "drain/helpers.h"
#include "ring/consumer.h"
#include "ring/pool.h"
#include "store/loss.h"
#include "store/store.h"
#include "thread/threads.h"

void supply_pool(struct block_writer *writer)
{
    int status = 0;
    bool has_saved = false;

    if (!(pool_ran_out() || pool_is_low()) || !consumer_is_working()) {
        if (pool_has_waiters())
            pool_announce();
        return;
    }
    if (!collect_from_ended_threads(writer) || pool_is_low() || pool_is_small())
        status = pool_grow();
    /* With no room for more, the chunks that there are must go round faster. */
    if (status < 0) {
        helpers_stop();
        for (struct thread *thread = threads_first(); thread; thread = thread->next)
            has_saved |= block_writer_save(writer, thread, 1);
        if (!has_saved && pool_is_empty() && (status = pool_grow_anywhere()) < 0)
            loss_stop(loss_from_status(status));
    }
    pool_announce();
}

/* Its thread may be on the slow path, and waiting for us. */
static bool lock_while_serving(struct block_writer *writer, struct thread *thread)
{
    static INHERITED _Atomic uint32_t never;

    while (!os_try_lock(&thread->lock)) {
        if (!consumer_is_working())
            return false;
        supply_pool(writer);
        if (!collect_ready_blocks(writer, NULL))
            os_wait(&never, 0, 50 * NS_PER_US);
    }
    return true;
}

void supply_and_flush(struct block_writer *writer)
{
    /* After the first barrier, a hook that can still fill a slot has its claim in the cursor. After
     * the second, it has filled the slot, or will see that the cursor has moved. */
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (lock_while_serving(writer, thread))
            os_unlock(&thread->lock);
    }
    threads_alert();
    os_barrier_all_threads();
    for (struct thread *thread = threads_first(); thread && lock_while_serving(writer, thread);
         thread = thread->next) {
        collect_all_sealed(writer, thread);
        thread_close_chunk(thread);
        os_unlock(&thread->lock);
    }
    os_barrier_all_threads();
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        collect_all_sealed(writer, thread);
        holes_forget_chunks(&thread->ring.holes);
    }
}

/* Finds chunks for threads that wait: from ended threads, by growing the pool, or by saving
 * early. */
#include "drain/supply.h"

#include "drain/collect.h"
#include "drain/helpers.h"
#include "ring/consumer.h"
#include "ring/pool.h"
#include "store/loss.h"
#include "thread/counters.h"
#include "thread/threads.h"

void supply_pool(struct block_writer *writer)
{
    int status = 0;
    bool has_saved = false;

    if (!(pool_ran_out() || pool_is_low()) || !consumer_is_working()) {
        if (pool_has_waiters())
            pool_wake_waiters();
        return;
    }
    if (!collect_from_ended_threads(writer) || pool_is_low() || pool_is_small())
        status = pool_grow();
    /* The pool cannot grow, so free chunks by saving every ring now, even as small blocks. */
    if (status < 0) {
        helpers_stop();
        for (struct thread *thread = threads_first(); thread; thread = thread->next)
            has_saved |= block_writer_save(writer, thread, 1);
        if (!has_saved && pool_is_empty())
            loss_stop_on_error(pool_grow_anywhere());
    }
    pool_wake_waiters();
}

/* Takes the thread's lock. The thread may hold it while waiting for the drain, so the drain goes on
 * working between tries. Returns false if recording has stopped. */
static bool lock_while_serving(struct block_writer *writer, struct thread *thread)
{
    while (!os_try_lock(&thread->lock)) {
        if (!consumer_is_working())
            return false;
        supply_pool(writer);
        if (!collect_ready_blocks(writer, NULL))
            os_sleep(50 * NS_PER_US);
    }
    return true;
}

void supply_and_flush(struct block_writer *writer)
{
    /* First wait for every thread to leave the slow path. */
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (lock_while_serving(writer, thread))
            os_unlock(&thread->lock);
    }
    threads_alert();
    counters_revoke();
    /* Both barriers pair with append_fill(). After this one, the cursor shows the claim of every
     * hook that can still fill a slot. */
    os_barrier_all_threads();
    for (struct thread *thread = threads_first(); thread && lock_while_serving(writer, thread);
         thread = thread->next) {
        collect_close_ring(writer, thread);
        os_unlock(&thread->lock);
    }
    /* After this one, such a hook has filled its slot, or will see that the cursor has moved. */
    os_barrier_all_threads();
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        collect_all_sealed(writer, thread);
        holes_detach_chunks(&thread->ring.holes);
    }
}

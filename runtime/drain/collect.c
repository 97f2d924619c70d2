/* The drain's passes over the list of threads. */
#include "drain/collect.h"

#include "drain/blocked_threads.h"
#include "process/settings.h"
#include "ring/consumer.h"
#include "ring/pool.h"
#include "store/loss.h"
#include "thread/threads.h"

bool collect_ready_blocks(struct block_writer *writer, void (*between)(void))
{
    bool has_saved = false;

    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (!block_writer_save(writer, thread, thread_chunks_worth_saving(thread)))
            continue;
        has_saved = true;
        if (between)
            between();
    }
    return has_saved;
}

struct backlog collect_measure_backlog(void)
{
    struct backlog backlog = {0};

    for (const struct thread *thread = threads_first(); thread; thread = thread->next) {
        backlog.ready_rings += ring_backlog(&thread->ring) >= ring_block_chunks();
        backlog.has_nearly_full_ring |=
            ring_backlog(&thread->ring) >= settings.ring_chunks - settings.ring_chunks / 8;
    }
    return backlog;
}

void collect_all_sealed(struct block_writer *writer, struct thread *thread)
{
    while (block_writer_save(writer, thread, 1))
        continue;
}

void collect_close_ring(struct block_writer *writer, struct thread *thread)
{
    collect_all_sealed(writer, thread);
    while (!blocked_threads_flush_counters(thread) && consumer_is_working()) {
        thread_close_chunk(thread);
        /* With a backlog, a helper is saving the ring and will free its chunks. */
        if (!block_writer_save(writer, thread, 1) && ring_backlog(&thread->ring) == 0)
            loss_stop_on_error(pool_grow_anywhere());
    }
    thread_close_chunk(thread);
}

static void reap_if_gone(struct block_writer *writer, struct thread *thread)
{
    if (os_thread_exists(thread->clock.tid) || !os_try_lock(&thread->lock))
        return;
    collect_close_ring(writer, thread);
    os_unlock(&thread->lock);
    collect_all_sealed(writer, thread);
    if (ring_backlog(&thread->ring) == 0 && !atomic_load(&thread->encoding.is_claimed))
        thread_recycle(thread);
}

bool collect_from_ended_threads(struct block_writer *writer)
{
    bool has_found = false;

    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        if (atomic_load(&thread->state) == THREAD_ENDING) {
            collect_all_sealed(writer, thread);
            reap_if_gone(writer, thread);
            has_found = true;
        }
    }
    return has_found;
}

void collect_from_slow_threads(struct block_writer *writer)
{
    for (struct thread *thread = threads_first(); thread; thread = thread->next) {
        uint32_t state = atomic_load(&thread->state);

        block_writer_save(writer, thread, 1);
        if (state == THREAD_ENDING || (state == THREAD_ACTIVE && !blocked_threads_watch(thread)))
            reap_if_gone(writer, thread);
    }
}

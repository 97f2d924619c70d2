/* Creates, lists and recycles the state of threads. */
#include "thread/threads.h"

#include "process/settings.h"

enum { WRITERS_PER_SLAB = 512 };

/* One more in each forked child than in its parent. */
static INHERITED uint32_t generation;
static PER_PROCESS struct {
    struct os_lock lock;
    struct thread *_Atomic first;
    struct thread *first_free;
    struct writer *next_writer;
    uint32_t writers_left, last_serial;
    _Atomic uint32_t alerts;
    _Atomic uint32_t ending; /* How many are THREAD_ENDING. A hint, which needs no ordering. */
} threads;

struct thread *threads_first(void)
{
    /* Sequentially consistent with the store in add_thread(), and with the session's state: either
     * whoever parks the session sees a new thread, or that thread sees the parking. */
    return atomic_load(&threads.first);
}

static struct thread *add_thread(void)
{
    struct thread *thread;

    if (threads.writers_left == 0) {
        threads.next_writer = os_map_wiped_on_fork(WRITERS_PER_SLAB * sizeof(struct writer));
        threads.writers_left = threads.next_writer ? WRITERS_PER_SLAB : 0;
    }
    thread = arena_alloc(sizeof *thread + settings.queue_chunks * sizeof(uint32_t));
    if (!thread || threads.writers_left == 0)
        return NULL;
    threads.writers_left--;
    thread->writer = threads.next_writer++;
    thread->ring.queue = (uint32_t *)(thread + 1);
    thread->generation = generation;
    thread->next = threads_first();
    /* Pairs with threads_first(). */
    atomic_store(&threads.first, thread);
    return thread;
}

struct thread *thread_create(void)
{
    struct thread *thread;

    os_lock(&threads.lock);
    thread = threads.first_free ? threads.first_free : add_thread();
    if (thread) {
        threads.first_free = thread->next_free;
        thread->serial = ++threads.last_serial;
    }
    os_unlock(&threads.lock);
    if (!thread)
        return NULL;
    thread_clock_start(&thread->clock, os_tid());
    run_delay_start(&thread->run_delay, &thread->clock);
    /* Publishes the clock. Pairs with the drain's loads of the state. */
    atomic_store(&thread->state, THREAD_ACTIVE);
    /* The delay so far must be read before the first wait, or that would get a share of it. */
    run_delay_ask();
    return thread;
}

uint32_t thread_end(struct thread *thread)
{
    /* Pairs with the drain's loads of the state. */
    uint32_t is_new = atomic_exchange(&thread->state, THREAD_ENDING) != THREAD_ENDING;

    return atomic_fetch_add_explicit(&threads.ending, is_new, memory_order_relaxed);
}

void thread_recycle(struct thread *thread)
{
    struct writer *writer = thread->writer;

    if (atomic_exchange(&thread->state, THREAD_FREE) == THREAD_ENDING)
        atomic_fetch_sub_explicit(&threads.ending, 1, memory_order_relaxed);
    atomic_store_explicit(&writer->slow_gap, 0, memory_order_relaxed);
    writer->paused.state = 0;
    writer->paused.reopened = 0;
    writer->outermost_stack = 0;
    thread->named_ns = thread->altstack_bytes = thread->vfork_child_gone_ns = 0;
    thread->is_saved_for_fork = false;
    sampling_reset(&thread->sampling);
    holes_free_chunks(&thread->ring.holes);
    dwell_track_reset(&thread->encoding.track);
    os_lock(&threads.lock);
    thread->next_free = threads.first_free;
    threads.first_free = thread;
    os_unlock(&threads.lock);
}

void threads_leave(void)
{
    generation++;
}

bool thread_is_inherited(const struct thread *thread)
{
    return thread->generation != generation;
}

void threads_alert(void)
{
    /* Sequentially consistent with slow_path_leave(), which stores `slow_gap` and then reads the
     * count: either it sees the new count, or the 0 stored here comes last. */
    atomic_fetch_add(&threads.alerts, 1);
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        atomic_store(&thread->writer->slow_gap, 0);
}

uint32_t threads_alert_count(void)
{
    return atomic_load(&threads.alerts);
}

/* The wake futex of the rings' consumer. */
#include "ring/consumer.h"

#include "store/loss.h"

/* These atomics are sequentially consistent. consumer_wake() raises `wake_count` and then tests
 * `is_asleep`, while consumer_sleep() sets `is_asleep` and then tests `wake_count`, so no wake is
 * lost. */
static PER_PROCESS struct {
    struct os_thread *_Atomic thread;
    _Atomic uint32_t wake_count; /* The wake futex. */
    _Atomic bool is_asleep, is_polling;
} consumer;

bool consumer_is_working(void)
{
    const struct os_thread *thread = atomic_load(&consumer.thread);

    /* The kernel zeroes the tid when the thread ends. Look twice, because between the loads the
     * consumer may have finished in good order, or even been started again. */
    if (thread && atomic_load(&thread->tid) == 0 && atomic_load(&consumer.thread) &&
        atomic_load(&thread->tid) == 0)
        loss_stop(DWELL_LOSS_NO_THREAD);
    return thread && !loss_has_stopped();
}

void consumer_wake(void)
{
    atomic_fetch_add(&consumer.wake_count, 1);
    if (atomic_exchange(&consumer.is_asleep, false))
        os_wake_all(&consumer.wake_count);
}

void consumer_wake_unless_polling(void)
{
    if (!atomic_load(&consumer.is_polling))
        consumer_wake();
}

void consumer_set_thread(struct os_thread *thread)
{
    atomic_store(&consumer.thread, thread);
}

void consumer_set_polling(bool is_polling)
{
    atomic_store(&consumer.is_polling, is_polling);
}

uint32_t consumer_wake_count(void)
{
    return atomic_load(&consumer.wake_count);
}

void consumer_sleep(uint32_t wake_count, uint64_t timeout_ns)
{
    atomic_store(&consumer.is_asleep, true);
    os_wait(&consumer.wake_count, wake_count, timeout_ns);
    atomic_store(&consumer.is_asleep, false);
}

#include "locks/waiters.h"

#include "clock/clock.h"

/* A period is 2 to this power in ticks of the trace. */
enum { PERIOD_BITS = 11 };

union state {
    uint64_t word;
    struct {
        uint64_t waiting : 22;
        uint64_t unanswered : 22; /* Arrivals that no recorded event has followed yet. */
        uint64_t tag : 20;        /* Of the object, or TAG_OF_SEVERAL. */
    };
};

enum { TAG_OF_SEVERAL = 0 };

INHERITED struct waiters *all_waiters;

bool waiters_start(void)
{
    all_waiters = os_map_wiped_on_fork((sizeof *all_waiters << WAITERS_BITS) * WAITERS_TABLES);
    return all_waiters != NULL;
}

static uint64_t tag_of(const void *object)
{
    return (waiters_hash(object) << WAITERS_BITS >> 44) | 1;
}

static bool replace(struct waiters *waiters, union state *seen, union state wanted)
{
    return atomic_compare_exchange_weak(&waiters->state, &seen->word,
                                        wanted.waiting || wanted.unanswered ? wanted.word : 0);
}

void waiters_arrive(struct waiters *waiters, const void *object, uint64_t now_ns)
{
    union state seen = {atomic_load(&waiters->state)}, wanted;

    do {
        wanted = seen;
        wanted.waiting++;
        wanted.unanswered++;
        wanted.tag = seen.word == 0 || seen.tag == tag_of(object) ? tag_of(object) : TAG_OF_SEVERAL;
    } while (!replace(waiters, &seen, wanted));
    /* The store of the time publishes it. */
    atomic_store_explicit(&waiters->arrived_for, object, memory_order_relaxed);
    atomic_store(&waiters->arrived_ns, now_ns);
}

void waiters_leave(struct waiters *waiters, bool wants_holder)
{
    union state seen = {atomic_load(&waiters->state)}, wanted;

    do {
        wanted = seen;
        /* A signal handler may have forked during the wait. */
        wanted.waiting -= seen.waiting > 0;
        if (wanted.unanswered > wanted.waiting)
            wanted.unanswered = wanted.waiting;
        wanted.unanswered += wants_holder;
    } while (!replace(waiters, &seen, wanted));
}

static bool begins_period(struct waiters *waiters)
{
    uint64_t period = clock_counter() * clock_scale() >> (DWELL_SCALE_BITS + PERIOD_BITS);

    if (atomic_load_explicit(&waiters->period, memory_order_relaxed) == period)
        return false;
    atomic_store_explicit(&waiters->period, period, memory_order_relaxed);
    return true;
}

bool waiters_want_event(struct waiters *waiters, const void *object, enum waking waking)
{
    union state seen = {atomic_load(&waiters->state)}, wanted;

    do {
        if (seen.word == 0 || (seen.tag != TAG_OF_SEVERAL && seen.tag != tag_of(object)))
            return waking == WAKES_UNCOUNTED && begins_period(waiters);
        if (seen.unanswered == 0)
            return seen.tag == TAG_OF_SEVERAL || begins_period(waiters);
        wanted = seen;
        wanted.unanswered = waking == WAKES_ONE ? seen.unanswered - 1 : 0;
    } while (!replace(waiters, &seen, wanted));
    begins_period(waiters);
    return true;
}

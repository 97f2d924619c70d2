#include "thread/run_delay.h"

#include "ring/consumer.h"
#include "ring/ring.h"

/* An ending thread waits for the drain only if it has this much to settle, and for no more than
 * this part of that. A thread that joins it is then hardly delayed. */
#define AWAITED_NS_MIN NS_PER_MS
#define AWAITING_NS_MAX (10 * NS_PER_MS)
enum { AWAITING_DIVISOR = 10 };

PER_PROCESS _Atomic uint32_t run_delay_request;

void run_delay_tell(struct run_delay *delay, const struct thread_clock *clock,
                    struct listed_wait *wait, uint64_t switches)
{
    if (!clock_has_run_delay)
        return;
    os_lock(&delay->lock);
    if (wait) {
        slot_store(&wait->link, dwell_note_what(DWELL_NOTE_NOTHING, (uintptr_t)delay->news.last),
                   MAX(switches, 1));
        delay->news.last = wait;
        delay->news.listed_ns += wait->note.when;
    }
    delay->news.totals = clock->totals;
    os_unlock(&delay->lock);
    atomic_store(&delay->has_news, true);
}

static void request(enum run_delay_request bit)
{
    if (!(atomic_load(&run_delay_request) & bit) &&
        !(atomic_fetch_or(&run_delay_request, bit) & bit))
        consumer_wake();
}

void run_delay_start(struct run_delay *delay, const struct thread_clock *clock)
{
    *delay = (struct run_delay){0};
    run_delay_tell(delay, clock, NULL, 0);
}

void run_delay_ask(void)
{
    if (clock_has_run_delay)
        request(RUN_DELAY_ASKED);
}

void run_delay_finish(struct run_delay *delay)
{
    uint64_t unsettled_ns = delay->news.listed_ns -
                            atomic_load_explicit(&delay->settled_listed_ns, memory_order_relaxed);

    if (unsettled_ns < AWAITED_NS_MIN || !consumer_is_working())
        return;
    /* Sequentially consistent with the request, as `has_news` is. */
    atomic_store(&delay->is_awaited, true);
    request(RUN_DELAY_AWAITED);
    os_wait(&delay->is_awaited, true, MIN(unsettled_ns / AWAITING_DIVISOR, AWAITING_NS_MAX));
}

/* Threads make calls, regions and marks, and sleep, while the main thread pauses and resumes. */
#include "../scenario.h"

#include <dwell.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { WORKERS = 4, PAUSES = 40, BATCH_CALLS = 500 };

static pthread_barrier_t started;
static atomic_bool must_stop;

static void *work(void *argument)
{
    pthread_barrier_wait(&started);
    while (!must_stop) {
        dwell_region_begin("batch");
        steps(BATCH_CALLS);
        dwell_region_end();
        dwell_mark("rest");
        sleep_ns(NS_PER_MS);
    }
    return argument;
}

int main(void)
{
    pthread_t threads[WORKERS];

    pthread_barrier_init(&started, NULL, WORKERS + 1);
    for (int i = 0; i < WORKERS; i++)
        threads[i] = start_thread(work, NULL);
    pthread_barrier_wait(&started);
    for (int i = 0; i < PAUSES; i++) {
        dwell_pause();
        sleep_ns(3LL * NS_PER_MS);
        dwell_resume();
        sleep_ns(3LL * NS_PER_MS);
    }
    must_stop = true;
    for (int i = 0; i < WORKERS; i++)
        join(threads[i]);
    return 0;
}

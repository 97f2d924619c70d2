/* Threads that work and threads that wait. The argument names the case. */
#include <pthread.h>
#include <stdbool.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { WORK_NS = 80000000, WAIT_US = 300000, POLL_US = 20000, PARKED_THREADS = 4, SPINS = 20000 };

static void busy(void)
{
    struct timespec used;

    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    while (used.tv_nsec < WORK_NS);
}

static void nap(void)
{
    usleep(WAIT_US);
}

static bool has_job(void)
{
    static volatile bool is_queued;

    return is_queued;
}

/* Like a worker of a pool, it spins for a moment before it blocks. */
static void *parked(void *unused)
{
    for (int i = 0; i < SPINS && !has_job(); i++)
        continue;
    pause();
    return unused;
}

static void *polling(void *unused)
{
    while (usleep(POLL_US) == 0)
        continue;
    return unused;
}

static void *worker(void *unused)
{
    busy();
    return unused;
}

static void *sleeper(void *unused)
{
    nap();
    return unused;
}

int main(int count, char **words)
{
    const char *name = count > 1 ? words[1] : "";
    pthread_t thread;

    if (strcmp(name, "main_waits") == 0) {
        pthread_create(&thread, NULL, worker, NULL);
        pthread_join(thread, NULL);
        nap();
    } else if (strcmp(name, "nobody_works") == 0) {
        pthread_create(&thread, NULL, sleeper, NULL);
        pthread_join(thread, NULL);
    } else {
        for (int i = 0; i < PARKED_THREADS; i++)
            pthread_create(&thread, NULL, i > 0 ? parked : polling, NULL);
        busy();
        if (strcmp(name, "worker_naps") == 0)
            nap();
    }
    return 0;
}

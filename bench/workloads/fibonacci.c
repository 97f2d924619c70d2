/* Nothing but calls. Usage: fibonacci ROUNDS [THREADS]. The threads share the rounds evenly. */
#include <pthread.h>

#include "workload.h"

enum { THREADS_MAX = 1000, STACK_BYTES = 256 * 1024 };

static long rounds_per_thread;
static pthread_barrier_t all_started;

NOINLINE static long fibonacci(long n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void *run_rounds(void *unused)
{
    pthread_barrier_wait(&all_started);
    for (long round = 0; round < rounds_per_thread; round++) {
        volatile long n = 18;
        n = fibonacci(n);
    }
    return unused;
}

int main(int argc, char **argv)
{
    static pthread_t threads[THREADS_MAX];
    long count = argument(argc, argv, 2, 1);
    if (count < 1 || count > THREADS_MAX)
        return EXIT_FAILURE;
    rounds_per_thread = (argument(argc, argv, 1, 1) + count - 1) / count;

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_barrier_init(&all_started, NULL, count);
    for (long i = 1; i < count; i++) {
        if (pthread_create(&threads[i], &attributes, run_rounds, NULL) != 0)
            return EXIT_FAILURE;
    }
    run_rounds(NULL);
    for (long i = 1; i < count; i++)
        pthread_join(threads[i], NULL);
    return EXIT_SUCCESS;
}

/* Threads that outrun one drain thread, in a program with much thread-local storage. */
#include <pthread.h>
#include <stddef.h>

enum { TLS_BYTES = 4000000, THREADS = 6, CALLS = 2000000 };

static __thread volatile char buffer[TLS_BYTES];

static void leaf(void)
{
    buffer[0] = 1;
}

static void *work(void *unused)
{
    for (int i = 0; i < CALLS; i++)
        leaf();
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, sizeof buffer + (1 << 20));
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], &attributes, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}

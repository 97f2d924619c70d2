/* THREADS threads each make CALLS calls, in WAVES waves. */
#include <pthread.h>
#include <stdlib.h>

enum { THREADS_MAX = 64 };

static long calls;

static __attribute__((noinline)) void leaf(void)
{
    __asm__ volatile("");
}

static void *work(void *unused)
{
    for (long i = 0; i < calls; i++)
        leaf();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS_MAX];
    long count = argc == 4 ? strtol(argv[1], NULL, 10) : 0;

    if (count < 1 || count > THREADS_MAX)
        return EXIT_FAILURE;
    calls = strtol(argv[2], NULL, 10);
    for (long wave = strtol(argv[3], NULL, 10); wave > 0; wave--) {
        for (long i = 0; i < count; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        for (long i = 0; i < count; i++)
            pthread_join(threads[i], NULL);
    }
    return EXIT_SUCCESS;
}

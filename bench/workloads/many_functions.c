/* Calls some functions of a generated library, scattered over all of it, in each of some threads.
 * Usage: many_functions HOW_MANY [ROUNDS [THREADS]]. */
#include <pthread.h>

#include "workload.h"

/* The same prime as in generated.py. */
enum { STRIDE = 7919 };

extern unsigned (*const functions[])(unsigned);
extern const long function_count;

static long how_many, rounds, threads_left;

/* The threads take turns, and each waits for the next: in the end all are alive at once. */
static void *call_and_start_next(void *unused)
{
    pthread_t next;

    for (long round = 0; round < rounds; round++) {
        for (long i = 0; i < how_many; i++)
            functions[i * STRIDE % function_count](i);
    }
    if (--threads_left > 0 &&
        (pthread_create(&next, NULL, call_and_start_next, NULL) || pthread_join(next, NULL)))
        abort();
    return unused;
}

int main(int argc, char **argv)
{
    how_many = argument(argc, argv, 1, 1);
    rounds = argument(argc, argv, 2, 1);
    threads_left = argument(argc, argv, 3, 1);
    call_and_start_next(NULL);
    return EXIT_SUCCESS;
}

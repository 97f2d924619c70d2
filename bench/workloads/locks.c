/* locks KIND ROUNDS THREADS: each thread takes and releases one lock ROUNDS times. With no threads,
 * main does so, and glibc uses no atomic instruction. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS_MAX = 64 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static long rounds, total;

static void *use_mutex(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        pthread_mutex_lock(&mutex);
        total++;
        pthread_mutex_unlock(&mutex);
    }
    return unused;
}

static void *use_rwlock(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        pthread_rwlock_wrlock(&rwlock);
        total++;
        pthread_rwlock_unlock(&rwlock);
    }
    return unused;
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;

    void *(*use)(void *) = strcmp(words[1], "rwlock") == 0 ? use_rwlock : use_mutex;
    long thread_count = strtol(words[3], NULL, 10) % (THREADS_MAX + 1);
    pthread_t threads[THREADS_MAX];

    rounds = strtol(words[2], NULL, 10);
    if (thread_count == 0)
        use(NULL);
    for (long i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, use, NULL);
    for (long i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", total);
    return 0;
}

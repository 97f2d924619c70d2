/* A thread starts early, waits, and then calls a function that main has called in the meantime. */
#include <pthread.h>

static pthread_barrier_t barrier;
static volatile int sink;

static void earlier(void)
{
    sink++;
}

static void shared(void)
{
    sink++;
}

static void *follow(void *unused)
{
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    shared();
    return unused;
}

int main(void)
{
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, follow, NULL);
    pthread_barrier_wait(&barrier);
    earlier();
    shared();
    pthread_barrier_wait(&barrier);
    return pthread_join(thread, NULL);
}

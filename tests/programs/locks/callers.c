/* Two waits for one lock, each a level below the function that its thread runs. */
#include "turns.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static volatile int turns;

static NOINLINE void called(void)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    turns += 1;
}

static inline __attribute__((always_inline)) void inlined(void)
{
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    turns += 2;
}

static void by_call(void)
{
    called();
    turns++;
}

static void by_inlining(void)
{
    inlined();
    turns++;
}

int main(void)
{
    for (int i = 0; i < 2; i++) {
        pthread_mutex_lock(&lock);
        make_wait(i == 0 ? by_call : by_inlining, &lock);
        pthread_mutex_unlock(&lock);
        join_waiter();
    }
    return 0;
}

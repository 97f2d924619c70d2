/* Calls step() as often as its argument says, times one more than its rank in a job. A second
 * thread sleeps. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static volatile int sink;

void step(void)
{
    sink++;
}

void step_alias(void) __attribute__((weak, alias("step")));

static void only_above_rank_zero(void)
{
    sink++;
}

static void *nap(void *unused)
{
    pthread_setname_np(pthread_self(), "napper");
    usleep(5000);
    return unused;
}

int main(int count, char **words)
{
    const char *rank_text = getenv("OMPI_COMM_WORLD_RANK");
    long rank = rank_text ? strtol(rank_text, NULL, 10) : 0;
    long steps = count > 1 ? strtol(words[1], NULL, 10) : 10;
    pthread_t thread;

    pthread_create(&thread, NULL, nap, NULL);
    for (long i = 0; i < steps * (rank + 1); i++)
        step();
    if (rank > 0)
        only_above_rank_zero();
    pthread_join(thread, NULL);
    puts("done");
    return 0;
}

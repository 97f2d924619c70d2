/* The program of tests/fixtures/format-2-release.trace. It has a tiny hot function, arguments, a
 * contended lock, and a child that is killed with its counts still in its counters. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum { STEPS = 20000000, HELD_US = 20000 };

static pthread_mutex_t table_lock = PTHREAD_MUTEX_INITIALIZER;
static volatile uint64_t sink;

KEPT uint64_t step(uint64_t state)
{
    for (int i = 0; i < 4; i++)
        state = state * state + 1;
    return state;
}

KEPT int handle(int id, const char *name)
{
    for (int i = 0; i < STEPS; i++)
        sink = step(sink);
    return id + name[0];
}

KEPT void *contend(void *unused)
{
    pthread_mutex_lock(&table_lock);
    pthread_mutex_unlock(&table_lock);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    sink = (uint64_t)handle(argc, argv[1]);
    pthread_mutex_lock(&table_lock);
    pthread_create(&thread, NULL, contend, NULL);
    usleep(HELD_US);
    pthread_mutex_unlock(&table_lock);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        sink = (uint64_t)handle(argc + 1, argv[2]);
        raise(SIGKILL);
    }
    wait(NULL);
    return 0;
}

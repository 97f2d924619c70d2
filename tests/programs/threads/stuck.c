/* A worker blocks for good, while the main thread obeys one letter at a time and echoes it. */
#include "../scenario.h"

#include <dwell.h>
#include <semaphore.h>

enum { BUSY_CALLS = 3000000, DEEP = 10000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_blocking;
static long worker_steps, worker_depth;
static volatile unsigned sink;

static void stuck_on_lock(void)
{
    sem_post(&is_blocking);
    pthread_mutex_lock(&lock);
}

static void after_waking(void)
{
    sink++;
}

static void descend(long depth) // NOLINT(misc-no-recursion)
{
    if (depth > 0)
        descend(depth - 1);
    else
        stuck_on_lock();
}

static void *worker(void *argument)
{
    steps(worker_steps);
    descend(worker_depth);
    after_waking();
    return argument;
}

/* In an order that does not compress. */
static void be_busy(void)
{
    static unsigned long long state = 1;

    for (int i = 0; i < BUSY_CALLS; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        (state >> 63 ? step : after_waking)();
    }
}

int main(void)
{
    pthread_t thread = 0;

    sem_init(&is_blocking, 0, 0);
    pthread_mutex_lock(&lock);
    for (int letter; (letter = getchar()) != EOF;) {
        worker_steps = letter == 'W' ? MANY : worker_steps;
        worker_depth = letter == 'D' ? DEEP : worker_depth;
        if (strchr("wWD", letter)) {
            thread = start_thread(worker, NULL);
            sem_wait(&is_blocking);
        } else if (letter == 'u') {
            pthread_mutex_unlock(&lock);
            join(thread);
        } else if (letter == 'b') {
            be_busy();
        } else if (letter == 's') {
            sleep_ns(300LL * NS_PER_MS);
        } else if (letter == 'e') {
            execl("/", "fails", NULL);
            step();
        } else if (letter == '+') {
            dwell_resume();
        } else if (letter == '-') {
            dwell_pause();
        }
        putchar(letter);
        fflush(stdout);
    }
    return 0;
}

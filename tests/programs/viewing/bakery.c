/* One thread computes and one sleeps, with a region, marks, and names that look like markup.
 *
 *     bakery ROUNDS    or, to go on until the input ends,    bakery
 */
#include <dwell.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { KNEADS = 300000, OVEN_NS = 2000000 };

static long rounds = -1;
static atomic_bool is_closing;

static void knead(void)
{
    for (volatile int i = 0; i < KNEADS; i++) {
    }
}

static void wait_for_oven(void)
{
    nanosleep(&(struct timespec){.tv_nsec = OVEN_NS}, NULL);
}

void label(void) __asm__("\"</script><img src=x>\"");
void label(void)
{
    knead();
}

static void make_loaf(void)
{
    knead();
    knead();
}

static void *baker(void *unused)
{
    pthread_setname_np(pthread_self(), "baker");
    for (long round = 0; round != rounds && !is_closing; round++) {
        dwell_mark("<b>next</b> \033[2J");
        dwell_region_begin("batch");
        make_loaf();
        label();
        dwell_region_end();
    }
    return unused;
}

static void *minder(void *unused)
{
    pthread_setname_np(pthread_self(), "minder");
    for (long round = 0; round != rounds && !is_closing; round++)
        wait_for_oven();
    return unused;
}

static void wait_for_closing(void)
{
    while (getchar() != EOF) {
    }
    is_closing = 1;
}

int main(int argc, char **argv)
{
    pthread_t threads[2];

    if (argc > 1)
        rounds = strtol(argv[1], NULL, 10);
    pthread_create(&threads[0], NULL, baker, NULL);
    pthread_create(&threads[1], NULL, minder, NULL);
    if (rounds < 0)
        wait_for_closing();
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    return 0;
}

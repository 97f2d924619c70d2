/* Quick requests, and among them one whose time lies several calls down.
 *
 *     slow_request sleep|compute|nap|recurse
 *
 * Prints the real time just before and after the slow request, in microseconds. */
#include <dwell.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define KEPT __attribute__((noinline))

enum { REQUESTS = 20000, SLOW_REQUEST = 15000, ROWS = 3, SLOW_ROWS = 40, SLOW_NS = 200000000 };

static volatile uint64_t sink;
static const char *trouble;

__attribute__((no_instrument_function)) static inline int64_t read_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

KEPT void mix(long sleep_ns)
{
    uint64_t state = sink;

    if (sleep_ns > 0)
        nanosleep(&(struct timespec){.tv_nsec = sleep_ns}, NULL);
    for (int i = 0; i < 100; i++) {
        state = state * 6364136223846793005 + 1;
        __asm__ volatile("" : "+r"(state));
    }
    sink = state;
}

KEPT void read_disk(void)
{
    nanosleep(&(struct timespec){.tv_nsec = SLOW_NS}, NULL);
    sink++;
}

KEPT void descend(int depth)
{
    if (depth > 0)
        descend(depth - 1);
    else
        read_disk();
    sink++;
}

KEPT void scan(void)
{
    for (int64_t end_ns = read_ns(CLOCK_THREAD_CPUTIME_ID) + SLOW_NS;
         read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns;) {
        for (int i = 0; i < 10000; i++)
            mix(0);
    }
}

KEPT void find_row(int is_slow)
{
    mix(is_slow && strcmp(trouble, "nap") == 0 ? SLOW_NS : 0);
    if (is_slow) {
        dwell_mark("cache miss \033[31m");
        if (strcmp(trouble, "sleep") == 0)
            read_disk();
        else if (strcmp(trouble, "compute") == 0)
            scan();
        else if (strcmp(trouble, "recurse") == 0)
            descend(100);
    }
    sink++;
}

KEPT void query(int number)
{
    for (int row = 0; row < (number == SLOW_REQUEST ? SLOW_ROWS : ROWS); row++)
        find_row(number == SLOW_REQUEST && row == 0);
    sink++;
}

KEPT void handle(int number)
{
    query(number);
    sink++;
}

int main(int argc, char **argv)
{
    trouble = argv[argc - 1];
    for (int number = 0; number < REQUESTS; number++) {
        if (number == SLOW_REQUEST || number == SLOW_REQUEST + 1) {
            dwell_mark("between requests");
            printf("%lld\n", (long long)read_ns(CLOCK_REALTIME) / 1000);
        }
        handle(number);
    }
    return 0;
}

/* Obeys one letter at a time, deep in its stack, and echoes each when it is done. */
#include <dwell.h>
#include <stdio.h>
#include <time.h>

enum { BUSY_CALLS = 3000000 };

static volatile unsigned sink;

static void request(void)
{
    sink++;
}

static void tick(void)
{
    sink++;
}

static void tock(void)
{
    sink++;
}

/* In an order that does not compress. */
static void be_busy(void)
{
    static unsigned long long state = 1;

    for (int i = 0; i < BUSY_CALLS; i++) {
        state = state * 6364136223846793005 + 1442695040888963407;
        (state >> 63 ? tick : tock)();
    }
}

static void start_within(void)
{
    dwell_resume();
    request();
}

static void stop_within(void)
{
    dwell_pause();
}

static void serve(void)
{
    for (int letter; (letter = getchar()) != EOF;) {
        if (letter == 'r')
            request();
        else if (letter == 'b')
            be_busy();
        else if (letter == '+')
            start_within();
        else if (letter == '-')
            stop_within();
        else if (letter == 's')
            nanosleep(&(struct timespec){.tv_nsec = 300000000}, NULL);
        putchar(letter);
        fflush(stdout);
    }
}

int main(void)
{
    serve();
    return 0;
}

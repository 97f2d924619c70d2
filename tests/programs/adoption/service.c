/* Serves a hundred requests, says so, and waits to be stopped. */
#include <stdio.h>
#include <unistd.h>

static volatile int served;

static void serve(void)
{
    served++;
}

int main(void)
{
    while (served < 100)
        serve();
    puts("ready");
    fflush(stdout);
    return pause();
}

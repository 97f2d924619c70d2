/* Pins itself to one core before its first traced call, and ends when its input does. */
#include "../untraced.h"

#include <sched.h>
#include <stdio.h>
#include <unistd.h>

__attribute__((noinline)) static int serve(void)
{
    printf("%d\n", getpid());
    return fflush(stdout) != 0 || getchar() != EOF;
}

UNTRACED int main(void)
{
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) != 0 || serve();
}

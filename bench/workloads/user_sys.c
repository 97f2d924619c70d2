/* Takes turns between a function that computes and one that has the kernel fill a buffer.
 * Usage: user_sys TURNS STEPS_PER_TURN READS_PER_TURN. */
#include <fcntl.h>
#include <unistd.h>

#include "workload.h"

NOINLINE static void user_heavy(long steps)
{
    work(steps);
}

NOINLINE static void system_heavy(int fd, long reads)
{
    static char buffer[256 * 1024];
    for (long i = 0; i < reads; i++) {
        if (read(fd, buffer, sizeof buffer) < 0)
            exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    long turns = argument(argc, argv, 1, 1);
    long steps = argument(argc, argv, 2, 1);
    long reads = argument(argc, argv, 3, 1);
    int fd = open("/dev/zero", O_RDONLY);
    for (long i = 0; i < turns; i++) {
        user_heavy(steps);
        system_heavy(fd, reads);
    }
    return EXIT_SUCCESS;
}

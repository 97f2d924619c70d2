/* Runs a command many times, some at once. Usage: spawn TIMES AT_ONCE PROGRAM [ARGUMENT...]. */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

int main(int argc, char **argv)
{
    if (argc < 4)
        return EXIT_FAILURE;
    long times = argument(argc, argv, 1, 1);
    long at_once = argument(argc, argv, 2, 1);
    for (long started = 0, ended = 0; ended < times; ended++) {
        for (pid_t pid; started < times && started - ended < at_once; started++) {
            if (posix_spawn(&pid, argv[3], NULL, NULL, &argv[3], environ) != 0)
                return EXIT_FAILURE;
        }
        int status;
        if (wait(&status) < 0 || status != 0)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}

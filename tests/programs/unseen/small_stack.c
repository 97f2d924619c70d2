/* Prints how much of a signal handler's stack a failing exec of its argument takes. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { PAINT = 0x5a };

static char stack[1 << 17];
static char **command;
static size_t handler_offset;

static __attribute__((no_instrument_function)) void handle(int number)
{
    handler_offset = (size_t)((char *)__builtin_frame_address(0) - stack);
    if (number == SIGUSR1)
        execv(command[0], command);
}

int main(int count, char **words)
{
    size_t untouched = 0;

    command = words + count - 1;
    memset(stack, PAINT, sizeof stack);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
    while (stack[untouched] == PAINT)
        untouched++;
    printf("%zu\n", handler_offset - untouched);
    return 0;
}

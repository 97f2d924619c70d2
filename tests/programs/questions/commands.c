/* Runs commands of several kinds, each with a number of its own. One of them sleeps.
 *
 *     commands COUNT */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <ucontext.h>

#define KEPT __attribute__((noipa))

enum { SLOW_NUMBER = 777, TURNS = 3 };

struct command {
    const char *name;
    int steps;
};

static const struct command commands[] = {
    {"get", 10}, {"set", 300}, {"=cmd|\"a,b\"\033[31m\n", 50}, {NULL, 1}, {"keys", 0}};
static volatile uint64_t sink;
static ucontext_t scheduler, fiber;
static char stack[1 << 18];

KEPT int execute(const struct command *command, long number)
{
    if (command->steps == 0)
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    for (int i = 0; i < command->steps; i++)
        sink++;
    return (int)(number % 3) - 1;
}

KEPT long serve(long count)
{
    for (long number = 0; number < count; number++)
        execute(&commands[number == SLOW_NUMBER ? 4 : number % 4], number);
    return -count;
}

KEPT void look_up(const char *key, size_t bytes)
{
    sink += (uintptr_t)key + bytes;
}

KEPT double take_turn(int turn)
{
    swapcontext(&fiber, &scheduler);
    return turn + 0.5;
}

KEPT void take_turns(void)
{
    for (int turn = 0; turn < TURNS; turn++)
        sink += (uint64_t)take_turn(turn);
}

int main(int argc, char **argv)
{
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &scheduler;
    makecontext(&fiber, take_turns, 0);
    for (int turn = 0; turn <= TURNS; turn++)
        swapcontext(&scheduler, &fiber);
    for (int i = 0; i < 4; i++)
        look_up((char[]){'k', "\0\xfe\xff"[i % 3], '!'}, 3);
    return serve(strtol(argv[argc - 1], NULL, 10)) > 0;
}

/* A linked library is set up before a preloaded one, and torn down after it. This one uses the
 * functions that a tracer wraps at both times. */
#include "../scenario.h"

#include <setjmp.h>

static jmp_buf target;

static void jump(void)
{
    longjmp(target, 1);
}

static void jump_and_fork(void)
{
    if (!setjmp(target))
        jump();
    pid_t child = fork();
    if (child == 0) {
        step();
        _exit(0);
    }
    await_success(child);
}

__attribute__((constructor)) static void plugin_loaded(void)
{
    jump_and_fork();
    steps(MANY);
}

__attribute__((destructor)) static void plugin_unloaded(void)
{
    steps(MANY);
    jump_and_fork();
}

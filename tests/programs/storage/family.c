/* Processes whose end, or whose very existence, the trace could miss. */
#include "../scenario.h"

#include <dwell.h>
#include <sys/syscall.h>

enum { CHILDREN = 20, NOBODY = 65534 };

static void exits_by_system_call(void)
{
    steps(1000);
    syscall(SYS_exit_group, 0);
}

static void only_steps(void)
{
    step();
}

static void makes_marks(void)
{
    dwell_mark("first");
    dwell_mark("second");
    step();
    dwell_mark("third");
}

static void has_children(void)
{
    steps(MANY);
    for (int i = 0; i < CHILDREN; i++) {
        pid_t child = fork();

        if (child == 0) {
            step();
            _exit(0);
        }
        await_success(child);
    }
}

static void moves_its_trace(void)
{
    REQUIRE(rename(getenv("DWELL_OUTPUT"), "moved.trace") == 0);
    has_children();
}

/* Like a server's, the worker outruns --keep-last as another user, while its parent only waits. */
static void has_busy_worker(void)
{
    pid_t child = fork();
    unsigned state = 1;

    if (child == 0) {
        steps(MANY);
        REQUIRE(geteuid() != 0 || setuid(NOBODY) == 0);
        for (int i = 0; i < 5 * MANY; i++) {
            state = state * 1664525 + 1013904223;
            for (volatile unsigned spins = state >> 26; spins > 0;)
                spins--;
            step();
        }
        _exit(0);
    }
    await_success(child);
}

static void *spin(void *argument)
{
    for (;;)
        step();
    return argument;
}

static void *fail_to_exec(void *argument)
{
    for (;;) {
        execl("/nonexistent", "nonexistent", NULL);
        usleep(200);
    }
    return argument;
}

static void execs_beside_failing_exec(void)
{
    start_thread(spin, NULL);
    start_thread(fail_to_exec, NULL);
    usleep(3000);
    execl(program_arguments[0], program_arguments[0], "only_steps", NULL);
}

MAIN(CASE(exits_by_system_call), CASE(only_steps), CASE(makes_marks), CASE(has_children),
     CASE(has_busy_worker), CASE(moves_its_trace), CASE(execs_beside_failing_exec))

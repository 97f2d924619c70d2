/* Programs that start other programs and threads, and that end or pause abruptly. */
#include "sampling.h"

#include <dwell.h>
#include <sched.h>
#include <spawn.h>

static void fails_to_exec(void)
{
    warm_up();
    REQUIRE(execl("/no/such/program", "program", NULL) < 0);
    be_sampled();
}

/* Most of an exec is spent in the kernel, where a tick must not reach the next program. */
static void execs_again(void)
{
    int left = rounds_or(10);
    char next[16];

    if (left == 0) {
        be_sampled();
        return;
    }
    if (left % 10 == 0)
        warm_up();
    (void)snprintf(next, sizeof next, "%d", left - 1);
    REQUIRE(execl(program_arguments[0], program_arguments[0], "execs_again", next, NULL) == 0);
}

static void starts_children(void)
{
    char *const arguments[] = {"true", NULL};
    pid_t child;

    warm_up();
    for (int i = 0; i < 5; i++) {
        REQUIRE(posix_spawnp(&child, "true", NULL, NULL, arguments, environ) == 0);
        await_success(child);
        if ((child = vfork()) == 0) // NOLINT(clang-analyzer-*fork)
            _exit(execvp("true", arguments));
        await_success(child);
    }
    if ((child = fork()) == 0) {
        be_sampled();
        _exit(0);
    }
    await_success(child);
}

static void becomes_daemon(void)
{
    warm_up();
    REQUIRE(daemon(1, 1) == 0);
    be_sampled();
}

static void unshares(void)
{
    warm_up();
    PRIVILEGED(unshare(CLONE_NEWUSER));
    be_sampled();
}

/* All in one timed call, so that only the weights of the samples keep the two halves equal. */
static void restarts_drain_midway(void)
{
    FOR_CPU_MS(10 * WORK_MS)
    found = memrchr(haystack, needle, sizeof haystack);
    for (int i = 0; i < 10; i++) {
        REQUIRE(execl("/no/such/program", "program", NULL) < 0);
        step();
        FOR_CPU_MS(WORK_MS)
        found = memchr(haystack, needle, sizeof haystack);
    }
}

static void *search_once(void *argument)
{
    search();
    return argument;
}

static void short_threads(void)
{
    enum { THREADS = 2000, TRIES = 500 };

    for (int i = 0; i < THREADS; i++)
        join(start_thread(search_once, NULL));
    REQUIRE(count_lines("/proc/self/maps", "") < THREADS / 2);
    join(start_thread(be_sampled_in_thread, NULL));
    for (int i = 0; count_lines("/proc/self/timers", "ID:") > 1; i++) {
        REQUIRE(i < TRIES);
        sleep_ns(10L * NS_PER_MS);
    }
}

static void pauses(void)
{
    dwell_pause();
    warm_up();
    dwell_resume();
    be_sampled();
}

static void is_killed(void)
{
    be_sampled();
    (void)raise(SIGKILL);
}

MAIN(CASE(fails_to_exec), CASE(execs_again), CASE(starts_children), CASE(becomes_daemon),
     CASE(unshares), CASE(restarts_drain_midway), CASE(short_threads), CASE(pauses),
     CASE(is_killed))

/* Programs in which a call of request() is slow now and then. A slow one sleeps between two runs of
 * step(). Those that say "waiting" then run on until their input ends. */
#include "../scenario.h"

#include <dwell.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <ucontext.h>

enum { SLOW_MS = 100, INNER_STEPS = 1000, LONG_STEPS = 1500000, CROWD = 10, NOBODY = 65534 };

static atomic_bool must_end;
static jmp_buf way_out;
static pthread_barrier_t together;
static ucontext_t home, fiber;

/* Other calls than those of step(), at uneven times so that they do not compress to nothing. */
__attribute__((noinline)) static void other(unsigned work)
{
    for (volatile unsigned i = 0; i < work; i++)
        continue;
}

UNTRACED static void churn(long calls)
{
    for (unsigned seed = 1; calls > 0; calls--)
        other((seed = seed * 1103515245 + 12345) >> 26);
}

__attribute__((noinline)) static void request(long sleep_ms, long count, void (*last)(void))
{
    steps(count / 2);
    if (sleep_ms)
        sleep_ns(sleep_ms * NS_PER_MS);
    steps(count / 2);
    if (last)
        last();
}

UNTRACED static void serve_quickly(void)
{
    for (int i = 0; i < CROWD; i++) {
        request(0, 0, NULL);
        churn(MANY / CROWD);
    }
}

UNTRACED static void *serve_slowly(void *unused)
{
    request(SLOW_MS, INNER_STEPS, NULL);
    return unused;
}

UNTRACED static void await_end(void)
{
    puts("waiting");
    while (getchar() != EOF)
        continue;
}

UNTRACED static void *churn_on(void *unused)
{
    while (!must_end)
        churn(1000);
    return unused;
}

static void goes_on(void)
{
    serve_quickly();
    serve_slowly(NULL);
    churn(LONG_STEPS);
}

static void ends_slowly(void)
{
    serve_quickly();
    serve_slowly(NULL);
    _exit(0);
}

static void goes_quiet(void)
{
    serve_slowly(NULL);
    await_end();
}

UNTRACED static void *serve_and_go_on(void *unused)
{
    serve_slowly(NULL);
    await_end();
    /* Long enough for the drain to count the threads twice. */
    sleep_ns(250 * NS_PER_MS);
    steps(MANY);
    return unused;
}

static void outlives_main(void)
{
    start_thread(serve_and_go_on, NULL);
    pthread_exit(NULL);
}

/* Its entry is in a block by the time that it ends. */
static void goes_quiet_after_many_steps(void)
{
    request(SLOW_MS, 10L * INNER_STEPS, NULL);
    await_end();
}

static void makes_many_steps(void)
{
    churn(MANY);
    request(SLOW_MS, LONG_STEPS, NULL);
    churn(LONG_STEPS);
}

static void has_busy_neighbour(void)
{
    pthread_t busy = start_thread(churn_on, NULL);

    serve_slowly(NULL);
    await_end();
    must_end = true;
    join(busy);
}

static void jump_out(void)
{
    longjmp(way_out, 1);
}

static void jumps_out(void)
{
    if (!setjmp(way_out))
        request(SLOW_MS, INNER_STEPS, jump_out);
}

static void exit_now(void)
{
    exit(0);
}

static void exits_inside(void)
{
    request(SLOW_MS, INNER_STEPS, exit_now);
}

static void go_home(void)
{
    swapcontext(&fiber, &home);
}

static void run_fiber(void)
{
    request(0, 0, go_home);
    request(SLOW_MS, INNER_STEPS, go_home);
}

/* Only the fiber's second call is slow. The first is suspended for longer. */
static void has_fiber(void)
{
    static char stack[1 << 16];

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    fiber.uc_link = &home;
    makecontext(&fiber, run_fiber, 0);
    swapcontext(&home, &fiber);
    sleep_ns(2LL * SLOW_MS * NS_PER_MS);
    swapcontext(&home, &fiber);
    swapcontext(&home, &fiber);
}

static void has_region(void)
{
    DWELL_REGION("checkout");
    serve_slowly(NULL);
}

static void await_others(void)
{
    pthread_barrier_wait(&together);
}

UNTRACED static void *serve_together(void *unused)
{
    request(SLOW_MS, INNER_STEPS, await_others);
    return unused;
}

static void stalls_threads(void)
{
    pthread_barrier_init(&together, NULL, CROWD);
    run_threads(serve_together, CROWD);
    await_end();
}

/* One child after the other has a slow call. */
static void has_slow_children(void)
{
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();

        if (child == 0)
            exits_inside();
        await_success(child);
    }
}

static void changes_user(void)
{
    PRIVILEGED(setuid(NOBODY));
    serve_slowly(NULL);
}

UNTRACED static void *step_and_stay(void *unused)
{
    steps(MANY);
    pthread_barrier_wait(&together);
    while (!must_end)
        pause();
    return unused;
}

/* Two threads in each of two processes make MANY steps each. */
static void has_family(void)
{
    int ready[2];
    pid_t child;

    REQUIRE(pipe(ready) == 0);
    child = fork();
    pthread_barrier_init(&together, NULL, 2);
    start_thread(step_and_stay, NULL);
    steps(MANY);
    pthread_barrier_wait(&together);
    if (child == 0) {
        REQUIRE(write(ready[1], "", 1) == 1);
        (void)getchar();
        _exit(0);
    }
    REQUIRE(read(ready[0], &(char){0}, 1) == 1);
    await_end();
    await_success(child);
}

MAIN(CASE(goes_on), CASE(ends_slowly), CASE(goes_quiet), CASE(goes_quiet_after_many_steps),
     CASE(makes_many_steps), CASE(has_busy_neighbour), CASE(jumps_out), CASE(exits_inside),
     CASE(has_fiber), CASE(has_region), CASE(stalls_threads), CASE(has_slow_children),
     CASE(changes_user), CASE(has_family), CASE(outlives_main))

/* The program of the traces in tests/fixtures. It makes every kind of op, and a child that is
 * killed with its events still in its ring. */
#include <dwell.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static jmp_buf landing;
static ucontext_t caller, callee;

static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static void *nap(void *unused)
{
    usleep(2000);
    return unused;
}

static void jump(void)
{
    longjmp(landing, 1);
}

static void coroutine(void)
{
    swapcontext(&callee, &caller);
}

static void switch_stacks(void)
{
    static char stack[1 << 16];

    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine, 0);
    swapcontext(&caller, &callee);
    swapcontext(&caller, &callee);
}

static void die(void)
{
    fibonacci(5);
    raise(SIGKILL);
}

int main(void)
{
    pthread_t thread;

    dwell_region_begin("compute");
    fibonacci(20);
    dwell_region_end();
    dwell_mark("computed");
    dwell_pause();
    nap(NULL);
    dwell_resume();
    if (!setjmp(landing))
        jump();
    switch_stacks();
    pthread_create(&thread, NULL, nap, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        die();
    wait(NULL);
    return 0;
}

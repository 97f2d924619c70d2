/* One function reached by several paths, both kinds of recursion, a wait and a second thread. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static volatile int sink;

static void leaf(void)
{
    sink++;
}

static void nap(long milliseconds)
{
    nanosleep(&(struct timespec){.tv_nsec = milliseconds * 1000000}, NULL);
}

static void thrice(void)
{
    for (int i = 0; i < 3; i++)
        leaf();
}

static void slow_path(void)
{
    leaf();
    nap(30);
}

static int fib(int n)
{
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static int is_odd(int n);

static int is_even(int n)
{
    return n == 0 || is_odd(n - 1);
}

static int is_odd(int n)
{
    return n != 0 && is_even(n - 1);
}

static void *helper(void *unused)
{
    thrice();
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    for (int i = 0; i < 10; i++)
        thrice();
    pthread_create(&thread, NULL, helper, NULL);
    pthread_join(thread, NULL);
    slow_path();
    sink = is_even(10);
    sink = fib(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 3);
    return 0;
}

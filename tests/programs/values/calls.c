/* Calls whose values the runtime must record, whatever goes on around them. */
#include "../scenario.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <sys/time.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

static volatile long sink;

KEPT long add(int left, long right)
{
    sink = left;
    return left + right;
}

KEPT long add_by_tail_call(int one)
{
    sink = one;
    return add(one, 100);
}

KEPT int take_text(const char *text)
{
    sink = (long)text;
    return 1;
}

struct node {
    const struct node *next;
    int id;
};

KEPT void take_node(const struct node *node)
{
    sink = node != NULL;
}

KEPT int fibonacci(int n)
{
    int sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);

    sink = sum;
    return sum;
}

static void few(void)
{
    add(-1, 1L << 62);
    add_by_tail_call(7);
    fibonacci(2);
}

/* Enough for the edges of blocks to fall between calls and their values. */
static void many(void)
{
    for (int i = 0; i < 120000; i++) {
        add(i, -3L * i);
        if (i % 1001 == 0)
            take_text("shifts the edges");
    }
}

static void add_in_handler(int signal)
{
    add(signal, signal);
}

static void under_signals(void)
{
    const struct itimerval often = {{0, 50}, {0, 50}};

    (void)signal(SIGALRM, add_in_handler);
    setitimer(ITIMER_REAL, &often, NULL);
    for (int i = 0; i < 40000; i++)
        add(i, -3L * i);
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void pointers(void)
{
    const size_t page = (size_t)getpagesize();
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const struct node last = {NULL, 5}, first = {&last, 4}, wild = {(void *)(pages + page), 3};

    mprotect(pages + page, page, PROT_NONE);
    errno = EDOM;
    take_text("");
    take_text("\"<b>\033[2J\n\xff");
    take_text(NULL);
    take_text(pages + page);
    take_text(memcpy(pages + page - 5, "edge", 5));
    take_text(memset(pages + page - 3, 'x', 3));
    take_text(memset(pages, 'y', 1000));
    take_text(memcpy(pages, "kept\0beyond", 12));
    take_node(&first);
    take_node(&last);
    take_node(&wild);
    REQUIRE(errno == EDOM);
}

static void in_child(void)
{
    if (fork() == 0) {
        add(1, 2);
        (void)raise(SIGKILL);
    }
    wait(NULL);
    add(3, 4);
}

static volatile sig_atomic_t has_had_child;

static void note_child(int signal)
{
    has_had_child = signal;
}

/* The library's values are planned by another program, which must go unnoticed. */
static void loads_library(void)
{
    (void)signal(SIGCHLD, note_child);
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);

        REQUIRE(((int (*)(int))dlsym(library, "in_library"))(i) == 3 * i);
        dlclose(library);
    }
    REQUIRE(!has_had_child && waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

KEPT int in_library(int number)
{
    sink = number;
    return 3 * number;
}

static jmp_buf way_out;

KEPT int jump_out(int code)
{
    longjmp(way_out, code);
}

static void jumps(void)
{
    if (setjmp(way_out) == 0)
        jump_out(9);
    add(1, 1);
}

static void opens_file(void)
{
    REQUIRE(open("/no/such/file", O_RDONLY) < 0 && errno == ENOENT);
}

MAIN(CASE(few), CASE(many), CASE(under_signals), CASE(pointers), CASE(in_child),
     CASE(loads_library), CASE(jumps), CASE(opens_file))

/* Tiny hot functions, one of whose names is the start of a slow function's. */
#include "../comparing/work.h"

static volatile long sink;

static void step(long value)
{
    sink = value;
}

static void get(long value)
{
    sink = value;
}

static void rare_step(void)
{
    sink = 0;
}

static void get_input(void)
{
    work(20);
}

static void compute(void)
{
    work(2000);
}

int main(int argc, char **argv)
{
    (void)argv;
    get_input();
    rare_step();
    for (long i = 0; i < 100000; i++) {
        step(i);
        get(i);
    }
    if (argc > 1)
        compute();
    return 0;
}

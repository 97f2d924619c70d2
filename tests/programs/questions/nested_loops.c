/* Time on lines that make no traced call, within a loop whose other lines do. */
#include <unistd.h>

static volatile int sink;

static void traced(void)
{
    sink++;
}

static void nap(void)
{
    usleep(20000);
}

__attribute__((no_instrument_function, noinline)) static void left_out(void)
{
    nap();
    sink++;
}

int main(void)
{
    for (int turn = 0; turn < 5; turn++) {
        usleep(20000); /* above */
        traced();      /* calls */
        usleep(20000); /* below */
        left_out();    /* calls through */
    }
    return 0;
}

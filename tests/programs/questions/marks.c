/* Marks in many short calls, in one long call and its callee, and outside all calls. */
#include <dwell.h>
#include <unistd.h>

static void note(void)
{
    dwell_mark("in note");
}

static void handle(int is_slow)
{
    dwell_mark(is_slow ? "slow" : "quick");
    if (is_slow) {
        note();
        usleep(400000);
    }
}

static void serve(void)
{
    for (int i = 0; i <= 20000; i++)
        handle(i == 10000);
    dwell_mark("in serve");
}

__attribute__((no_instrument_function)) int main(void)
{
    serve();
    dwell_mark("outside");
    return 0;
}

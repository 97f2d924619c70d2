/* Requests of many lengths, one of which waits. They make enough calls to span many blocks. */
#include <time.h>

enum { REQUESTS = 1000, SLOW_REQUEST = 700 };

static volatile int sink;

static void step(void)
{
    sink++;
}

static void fetch(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
}

static void handle_request(int number)
{
    for (int i = 0; i < number; i++)
        step();
    if (number == SLOW_REQUEST)
        fetch();
}

static void serve(void)
{
    for (int number = 0; number < REQUESTS; number++)
        handle_request(number);
}

int main(void)
{
    serve();
    return 0;
}

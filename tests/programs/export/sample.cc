// A little of everything that an export must carry. The first argument picks a variant.
#include <dwell.h>

#include <csetjmp>
#include <cstring>
#include <ctime>
#include <pthread.h>
#include <unistd.h>

static const char *const hostile_names[] = {
    "</script><img src=x> &amp; \"q\" \\N",
    "semi;colon\nline\t\x1b[2J",
    "bad\xff utf \xef\xbf\xbf \xe6\x97\xa5\xe6\x9c\xac",
    "frame 7",
    "(1) vector<int>::at(x)",
    "nap",
};

static volatile long sink;
static std::jmp_buf landing;

static void burn(long rounds)
{
    for (long i = 0; i < rounds; i++)
        sink = sink + i;
}

static void overloaded(int rounds)
{
    burn(rounds);
}

static void overloaded(double rounds)
{
    burn(static_cast<long>(rounds));
}

static void nap(long milliseconds)
{
    timespec length = {0, milliseconds * 1000000};
    nanosleep(&length, nullptr);
}

static void pong(int depth);

static void ping(int depth)
{
    burn(500);
    if (depth > 0)
        pong(depth - 1);
}

static void pong(int depth)
{
    burn(500);
    ping(depth);
}

static void jump()
{
    burn(1000);
    std::longjmp(landing, 1);
}

static void land()
{
    if (setjmp(landing) == 0)
        jump();
    burn(1000);
}

static void *worker(void *argument)
{
    pthread_setname_np(pthread_self(), "w\"<o>\\rk");
    burn(200000);
    nap(5);
    return argument;
}

static void tick()
{
    dwell_mark("tick");
}

static void only_before()
{
    nap(20);
}

static void only_after()
{
    nap(40);
}

static void everything()
{
    pthread_t thread;

    pthread_create(&thread, nullptr, worker, nullptr);
    for (const char *name : hostile_names) {
        dwell_region_begin(name);
        dwell_mark(name);
        burn(100000);
        dwell_region_end();
    }
    overloaded(100000);
    overloaded(200000.0);
    ping(5);
    land();
    nap(30);
    pthread_join(thread, nullptr);
    worker(nullptr);
}

int main(int argc, char **argv)
{
    const char *variant = argc > 1 ? argv[1] : "";

    if (std::strcmp(variant, "deep") == 0) {
        ping(1000);
    } else if (std::strcmp(variant, "many") == 0) {
        for (int i = 0; i < 200000; i++)
            tick();
        nap(5);
    } else if (std::strcmp(variant, "before") == 0) {
        only_before();
    } else if (std::strcmp(variant, "after") == 0) {
        only_after();
    } else if (std::strcmp(variant, "exec") == 0) {
        nap(1);
        execl(argv[0], argv[0], "before", nullptr);
    } else {
        everything();
    }
}

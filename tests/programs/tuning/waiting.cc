// Tiny hot functions beside several kinds of waiting. The argument adds idle time.
#include <mutex>
#include <thread>
#include <unistd.h>

static volatile long sink;
static std::mutex mutex;

static void tiny(long value)
{
    sink = value;
}

static void idle(int is_wanted)
{
    if (is_wanted)
        usleep(1500000);
}

static void dispatch(long turn, int idles)
{
    if (turn == 1000)
        idle(idles);
}

struct Mutex {
    static void Lock()
    {
        mutex.lock();
    }

    static void Release()
    {
        mutex.unlock();
    }
};

static void hold()
{
    std::lock_guard<std::mutex> guard(mutex);

    sink = -1;
    usleep(1200000);
}

static void park()
{
    pause();
}

int main(int argc, char **)
{
    if (argc > 1)
        std::thread(park).detach();
    for (long i = 0; i < 100000; i++) {
        tiny(i);
        dispatch(i, argc > 1);
    }

    std::thread holder(hold);

    while (sink != -1)
        usleep(100);
    for (long i = 0; i < 300000; i++) {
        Mutex::Lock();
        Mutex::Release();
    }
    holder.join();
    return 0;
}

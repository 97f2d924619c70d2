// First calls on two threads and in a child, in an order unlike that of the source.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int sink;

namespace app
{
struct Widget {
    __attribute__((noinline)) Widget();
};

Widget::Widget()
{
    sink = 1;
}
} // namespace app

extern "C" {

__attribute__((noinline)) void never()
{
    sink = 2;
}

__attribute__((noinline)) void last()
{
    sink = 3;
}

__attribute__((noinline)) void in_child()
{
    sink = 4;
}

static __attribute__((noinline)) void cloned(int factor)
{
    for (int i = 0; i < sink; i++)
        sink = sink / factor;
}

static inline __attribute__((always_inline)) void inlined()
{
    cloned(7);
}

void *in_thread(void *unused)
{
    inlined();
    return unused;
}
}

int main()
{
    pthread_t thread;
    app::Widget widget;

    pthread_create(&thread, nullptr, in_thread, nullptr);
    pthread_join(thread, nullptr);
    if (fork() == 0) {
        in_child();
        return 0;
    }
    wait(nullptr);
    last();
    last();
    inlined();
    return 0;
}

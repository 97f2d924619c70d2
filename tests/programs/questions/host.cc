// A host that is not instrumented. It calls its plugin by two paths, and throws through one.
#include <cstdio>
#include <stdexcept>

extern "C" void plugin_run(void (*callback)());

static volatile int sink;

static void do_nothing()
{
}

static void fail()
{
    throw std::runtime_error("caught");
}

static __attribute__((noinline)) void on_click()
{
    plugin_run(do_nothing);
    sink = 1;
}

static __attribute__((noinline)) void on_timer(void (*callback)())
{
    plugin_run(callback);
    sink = 2;
}

int main()
{
    for (int i = 0; i < 3; i++)
        on_click();
    try {
        on_timer(fail);
    } catch (const std::runtime_error &error) {
        std::puts(error.what());
    }
    on_timer(do_nothing);
    return 0;
}

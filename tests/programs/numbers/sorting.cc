// Sorts with tiny inlined functions, and does other work in one long call. Prints the CPU time of
// each in nanoseconds. With an argument, a second thread sorts while the first waits for it.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <pthread.h>
#include <vector>

static std::vector<unsigned> numbers(20000);

__attribute__((noinline)) static void sort_all()
{
    std::sort(numbers.begin(), numbers.end());
}

// Each step waits for the last, so it takes as long in any build.
__attribute__((noinline)) static void long_work()
{
    unsigned long value = 3;

    for (long i = 0; i < 10000000; i++) {
        value *= value;
        __asm__ volatile("" : "+r"(value));
    }
}

__attribute__((no_instrument_function)) static long cpu_ns()
{
    timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void measure(const char *name, void (*work)())
{
    long start_ns = cpu_ns();

    work();
    std::printf("%s %ld\n", name, cpu_ns() - start_ns);
}

static void *sorter(void *unused)
{
    measure("sort_all", sort_all);
    return unused;
}

__attribute__((noinline)) static void await_sorter()
{
    pthread_t thread;

    pthread_create(&thread, nullptr, sorter, nullptr);
    pthread_join(thread, nullptr);
}

int main(int count, char **)
{
    unsigned seed = 1;

    for (unsigned &number : numbers)
        number = seed = seed * 1103515245 + 12345;
    if (count > 1)
        await_sorter();
    else
        sorter(nullptr);
    measure("long_work", long_work);
}

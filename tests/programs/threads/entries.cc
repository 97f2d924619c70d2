// Threads and children that are started in the usual ways. Each is named for its entry function, in
// capitals, so that a test can tell what is right.
#include <future>
#include <pthread.h>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile long rounds = 1000, sink;

NOINLINE static void step()
{
    sink = sink + 1;
}

NOINLINE static void work(const char *name)
{
    pthread_setname_np(pthread_self(), name);
    for (long i = 0; i < rounds; i++)
        step();
    usleep(5000);
}

// Both make one call, and of the same function.
NOINLINE static void *produce(void *)
{
    work("PRODUCE");
    return nullptr;
}

NOINLINE static void *consume(void *)
{
    work("CONSUME");
    return nullptr;
}

namespace store
{
NOINLINE void compact(std::string name)
{
    work(name.c_str());
    step();
}
} // namespace store

#define BODY(function, name)                                                                       \
    NOINLINE static void function()                                                                \
    {                                                                                              \
        work(name);                                                                                \
        step();                                                                                    \
    }
BODY(in_lambda, "IN_LAMBDA")
BODY(promised, "PROMISED")
BODY(reads, "READS")
BODY(writes, "WRITES")
BODY(flushes, "FLUSHES")
BODY(serves, "SERVES")

// Only the calls that it makes show that this is a wrapper.
NOINLINE static void *launch(void *function)
{
    reinterpret_cast<void (*)()>(function)();
    return nullptr;
}

// Only its name does.
NOINLINE static void *StartThreadWrapper(void *function)
{
    reinterpret_cast<void (*)()>(function)();
    return function;
}

// A pool's threads stay what they are, whichever jobs they get.
NOINLINE static void *pooled(void *function)
{
    step();
    reinterpret_cast<void (*)()>(function)();
    pthread_setname_np(pthread_self(), "POOLED");
    return nullptr;
}

NOINLINE static void run(void *(*start)(void *), void (*function)() = nullptr)
{
    pthread_t thread;

    pthread_create(&thread, nullptr, start, reinterpret_cast<void *>(function));
    pthread_join(thread, nullptr);
}

NOINLINE static void spawn()
{
    if (fork() == 0) {
        serves();
        _exit(0);
    }
    wait(nullptr);
}

__attribute__((constructor)) static void starts_slowly()
{
    work("MAIN");
    usleep(100000);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        rounds = std::stol(argv[1]);
    run(produce);
    run(consume);
    std::thread(store::compact, std::string("COMPACT")).join();
    std::thread([] { in_lambda(); }).join();
    std::thread([] {
        step();
        pthread_setname_np(pthread_self(), "{LAMBDA");
        usleep(5000);
    }).join();
    std::async(std::launch::async, promised).get();
    run(launch, reads);
    run(launch, writes);
    run(StartThreadWrapper, flushes);
    run(pooled, reads);
    run(pooled, writes);
    spawn();
}

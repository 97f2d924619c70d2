/* One unit with COUNT instances of each template, and one function that all are inlined in.
 * Usage: inlined_templates ROUNDS. */
#include <utility>

#include "workload.h"

#define INLINED __attribute__((always_inline)) inline

template <int Index>
struct Stage {
    /* It also has a copy that is not inlined. */
    __attribute__((used)) INLINED explicit Stage(long steps)
    {
        work(steps + Index % 16);
    }
};

template <int Index>
static INLINED void pass(long steps)
{
    [&] { Stage<Index>{steps}; }();
}

template <int Index>
NOINLINE long handle(long steps, const Stage<Index> *stage)
{
    pass<Index>(steps);
    return stage ? Index : steps;
}

template <int... Indices>
NOINLINE __attribute__((flatten)) void run_all(long steps, std::integer_sequence<int, Indices...>)
{
    static long (*const handlers[])(long, const void *) = {
        reinterpret_cast<long (*)(long, const void *)>(handle<Indices>)...};
    [[maybe_unused]] const int passes[] = {(pass<Indices>(steps), 0)...};

    for (auto handler : handlers)
        handler(steps, nullptr);
}

#ifndef COUNT
#define COUNT 300
#endif

int main(int argc, char **argv)
{
    for (long round = argument(argc, argv, 1, 1); round > 0; round--)
        run_all(2000 + argc, std::make_integer_sequence<int, COUNT>());
    return EXIT_SUCCESS;
}

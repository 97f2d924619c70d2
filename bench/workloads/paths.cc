/* A binary tree of calls with no recursion, so that every call has a path of its own.
 * Usage: paths LEVELS, which makes 2^LEVELS paths. */
#include "workload.h"

template <int Level, bool Right>
NOINLINE static void branch(long levels)
{
    if constexpr (Level < 30) {
        if (Level < levels) {
            branch<Level + 1, false>(levels);
            branch<Level + 1, true>(levels);
        }
    }
    work(1);
}

int main(int argc, char **argv)
{
    branch<1, false>(argument(argc, argv, 1, 1));
    return EXIT_SUCCESS;
}

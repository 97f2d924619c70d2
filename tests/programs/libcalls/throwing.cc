// Exceptions through library calls, caught by the very function that made the call.
#include <cstdio>
#include <stdexcept>
#include <vector>

extern "C" int call_back(int (*callback)(int), int value);
extern "C" int only_called(int value);

static int destroyed;

struct guard {
    ~guard()
    {
        destroyed++;
    }
};

static __attribute__((noinline)) int fail(int depth)
{
    guard held;
    if (depth == 0)
        throw std::runtime_error("deep");
    return call_back(fail, depth - 1);
}

int main()
{
    int caught = 0;
    for (int i = 0; i < 100; i++) {
        try {
            call_back(fail, 2);
        } catch (const std::runtime_error &) {
            caught++;
        }
        try {
            std::__throw_out_of_range("from the library itself");
        } catch (const std::out_of_range &) {
            caught++;
        }
    }
    std::printf("%d %d\n", only_called(caught), destroyed);
}

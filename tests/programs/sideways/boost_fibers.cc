// Boost's fibers and coroutines, which switch in the middle of the program's functions.
#include "../scenario.h"

#include <boost/coroutine2/all.hpp>
#include <boost/fiber/all.hpp>

#define NOINLINE __attribute__((noinline))

using Generator = boost::coroutines2::coroutine<int>;

NOINLINE static void quick()
{
    boost::this_fiber::yield();
}

NOINLINE static void slow()
{
    LINGER();
    boost::this_fiber::yield();
    LINGER();
}

NOINLINE static void throwing()
{
    boost::this_fiber::yield();
    throw 1;
}

NOINLINE static void catching()
{
    try {
        throwing();
    } catch (int) {
        quick();
    }
}

static void boost_fiber()
{
    boost::fibers::fiber fibers[] = {boost::fibers::fiber(quick), boost::fibers::fiber(slow),
                                     boost::fibers::fiber(catching)};
    for (auto &fiber : fibers)
        fiber.join();
}

NOINLINE static void produce(Generator::push_type &yield)
{
    for (;;) {
        LINGER();
        yield(1);
    }
}

// The generator is destroyed before it ends, which unwinds its stack.
static void boost_coroutine()
{
    Generator::pull_type numbers(produce);
    LINGER();
    numbers();
    LINGER();
}

MAIN(CASE(boost_fiber), CASE(boost_coroutine))

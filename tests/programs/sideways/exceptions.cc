// GCC calls the exit hook for frames that an exception unwinds. Clang does not.
#include "../scenario.h"

#include <locale>

static void thrower()
{
    throw 1;
}

static void descend(int depth)
{
    if (depth > 1)
        descend(depth - 1);
    else
        thrower();
}

static void afterwards()
{
    LINGER();
}

static void throw_from_callee()
{
    try {
        descend(5);
    } catch (int) {
        LINGER();
    }
    afterwards();
}

static void recurse(int level)
{
    try {
        if (level == 6)
            thrower();
        else
            recurse(level + 1);
    } catch (int) {
        if (level > 3)
            throw;
        afterwards();
    }
}

static void rethrow_within_recursion()
{
    recurse(1);
    LINGER();
}

UNTRACED __attribute__((noinline)) static void catch_untraced()
{
    try {
        descend(3);
    } catch (int) {
        return;
    }
}

static void catch_in_untraced_function()
{
    catch_untraced();
    LINGER();
    afterwards();
}

static void throw_many_times()
{
    for (int i = 0; i < 2000; i++)
        catch_untraced();
    afterwards();
}

struct Guard {
    ~Guard()
    {
        catch_untraced();
        step();
    }
};

static void guarded()
{
    const Guard guard;
    thrower();
}

static void catch_while_unwinding()
{
    try {
        guarded();
    } catch (int) {
        LINGER();
    }
    afterwards();
}

static void misuse_library()
{
    const std::locale missing("no such locale");
}

static void throw_from_library()
{
    try {
        misuse_library();
    } catch (const std::exception &) {
        LINGER();
    }
    afterwards();
}

MAIN(CASE(throw_from_callee), CASE(rethrow_within_recursion), CASE(catch_in_untraced_function),
     CASE(throw_many_times), CASE(catch_while_unwinding), CASE(throw_from_library))

/* Boost's fibers, on stacks that have no room for a signal. */
#include "../../programs/sampling/sampling.h"

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>

using namespace boost::context;

int main()
{
    fiber other{std::allocator_arg, protected_fixedsize_stack(4096), [](fiber &&caller) {
                    warm_up();
                    caller = std::move(caller).resume();
                    be_sampled();
                    return std::move(caller);
                }};

    /* The first calls into libc bind it, and make the runtime start, which takes more stack. */
    warm_up();
    while (other)
        other = std::move(other).resume();
}

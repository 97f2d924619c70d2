/* Feeds made-up modules to the planner, and what it would move to the relocator. */
#include "plan_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    check_made_up_module(data, bytes);
    return 0;
}

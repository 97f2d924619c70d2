#include "plan/slot_uses.h"

/* Each use is a branch through a register, and its veneer checks the register's value. */
bool slot_use_is_call(struct slot_use use, struct span code __attribute__((unused)))
{
    return a64_base(*(const uint32_t *)use.instruction) < A64_LINK;
}

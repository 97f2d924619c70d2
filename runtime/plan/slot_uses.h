/* Decides whether an instruction that uses a word of the GOT may be sent to a stub instead. */
#pragma once

#include "arch/code.h"

/* Whether one of the uses that arch_find_slot_uses() finds does nothing with the address but call
 * it. `code` is in memory. */
bool slot_use_is_call(struct slot_use use, struct span code);

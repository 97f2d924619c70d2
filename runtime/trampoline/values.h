/* Records arguments and return values. The arguments go in the ring before the call's entry, and
 * the return value after its exit, so that reading them adds nothing to the call's time. */
#pragma once

#include "filter/captures.h"
#include "trampoline/registers.h"

void values_record_arguments(const struct capture *capture, const uint64_t *saved, uintptr_t stack);
void values_record_return(const struct capture *capture, const uint64_t *saved, uintptr_t stack);

/* Whether the filters leave a function out. For the hooks, with no lock held: it may start the
 * drain. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool exclusion_applies(uintptr_t address);

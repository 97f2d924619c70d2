/* Whether the filters leave a function out. Call it with no lock held, since it may start the drain
 * and wait for it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool exclusion_applies(uintptr_t address);

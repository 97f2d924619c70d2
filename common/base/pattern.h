/* Globs with * and ?, as the tools have them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool pattern_matches(const char *pattern, size_t length, const char *name);

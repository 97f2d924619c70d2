/* A spec of `record --args` is a pattern, which a colon and a list of values may follow. */
#pragma once

#include <stddef.h>

/* The length of the pattern. The colons of "ns::f" and of Rust's "{shim:vtable#0}" belong to it. */
size_t dwell_args_pattern_length(const char *spec, size_t length);

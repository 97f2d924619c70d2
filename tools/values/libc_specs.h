/* The types of the commonest functions of libc. They serve when its debug file is not installed,
 * and for functions that are written in assembly. */
#pragma once

#include "values/spec.h"

/* Returns NULL for any other function. */
struct value_spec *libc_spec_find(const char *function);

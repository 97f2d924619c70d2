/* The types of the commonest functions of libc. They need no debug file, and cover functions that
 * are written in assembly. */
#pragma once

#include "values/spec.h"

/* Returns NULL for any other function. */
struct value_spec *libc_spec_find(const char *function);

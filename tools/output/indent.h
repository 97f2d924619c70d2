/* Names in a tree. */
#pragma once

#include <stdint.h>

/* `name`, indented for `depth`, which is 1 at the top. See INDENT_LEVELS. */
char *indented_label(const char *name, uint32_t depth);

/* The types that a spec can give in C's words. */
#pragma once

#include "values/type.h"

/* `words` are those before any star, such as "const", "unsigned" and "long". */
bool type_from_words(char *const *words, unsigned count, unsigned stars, struct type *type);

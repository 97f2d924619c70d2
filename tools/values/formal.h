/* A formal is a parameter of a function, or its result. An array of them is a signature. */
#pragma once

#include "values/storage.h"
#include "values/type.h"

#define RESULT_NAME "return"

struct formal {
    char *name;
    struct type type;
    struct storage storage;
};

GArray *formals_create(void);
/* A parameter without a name of its own, as in a pack, is called by its position. */
void formals_add(GArray *formals, const char *name, struct type type, struct storage storage);
const struct formal *formals_find(const GArray *formals, const char *name);

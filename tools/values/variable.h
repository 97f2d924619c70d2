/* The parameters of a function and its result, as an array of struct variable. */
#pragma once

#include "values/storage.h"
#include "values/type.h"

#define RESULT_NAME "return"

struct variable {
    char *name;
    struct type type;
    struct storage storage;
};

GArray *variables_create(void);
/* A parameter without a name of its own, as in a pack, is called by its position. */
void variables_add(GArray *variables, const char *name, struct type type, struct storage storage);
const struct variable *variables_find(const GArray *variables, const char *name);

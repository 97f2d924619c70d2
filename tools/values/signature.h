/* The parameters and the result of one function, and where they are at its entry and its return.
 *
 * The calling convention says where they are, unless the compiler may have changed the function.
 * Then only DWARF can tell, and what it does not vouch for is unknown. */
#pragma once

#include "symbols/image.h"
#include "values/convention.h"

#define RESULT_NAME "return"

struct variable {
    char *name;
    struct type type;
    struct storage storage;
};

/* Both return an array of struct variable. The result comes last, unless it is void. */

/* Returns NULL if the debug data does not describe the function. It needs debug_data_lock().
 * `symbol` is the function's preferred name, and is local only if all of its names are. */
GArray *signature_from_debug_data(struct debug_data *data, struct definitions *definitions,
                                  const struct convention *convention, const struct symbol *symbol);
/* For variables whose names and types a spec gives. */
GArray *signature_from_spec(const GArray *given, const struct convention *convention,
                            const struct symbol *symbol);

GArray *variables_create(void);
const struct variable *variables_find(const GArray *variables, const char *name);

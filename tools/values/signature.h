/* The parameters and the result of one function, and where they are at its entry and its return.
 *
 * The calling convention says where they are, unless the compiler may have changed the function.
 * Then only DWARF can tell, and what it does not vouch for is unknown. */
#pragma once

#include "symbols/image.h"
#include "values/formal.h"

/* Returns NULL unless the image is for x86-64 or AArch64. From the first use of debug data on, the
 * result holds debug_data_lock(), and types last as long as it does. */
struct signatures *signatures_create(struct image *image);
void signatures_destroy(struct signatures *signatures);

/* Both return an array of struct formal. The result comes last, unless it is void. */

/* Returns NULL if the debug data does not describe the function. */
GArray *signatures_find(struct signatures *signatures, const struct symbol *symbol);
/* For formals whose names and types a spec gives. */
GArray *signatures_lay_out(const struct signatures *signatures, const struct symbol *symbol,
                           const GArray *given);

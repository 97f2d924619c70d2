/* Names an object in a module's data: by the symbol that holds it, and by the members and elements
 * that lead to it, as in "shards[3].lock". Without debug data, that is "shards+192". */
#pragma once

#include "symbols/image.h"

/* It is not thread-safe. */
struct data_names *data_names_create(struct image *image);
void data_names_destroy(struct data_names *names);

/* For an object of `least_bytes` to `most_bytes`. Returns NULL if no variable holds it. */
char *data_names_find(struct data_names *names, uint64_t address, uint64_t least_bytes,
                      uint64_t most_bytes);

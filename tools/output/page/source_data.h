/* A function's source with its time by line, for the side panel of a served page. */
#pragma once

#include "output/json_values.h"
#include "trace/query.h"

/* By its name and module as the page has them. NULL if there is none. */
const struct function *source_data_find_function(struct trace *trace, const char *name,
                                                 const char *module);
/* `maps` is as for source_file_open(). */
json_object *source_data_create(struct trace *trace, const struct query *query,
                                const struct function *function, char *const *maps);

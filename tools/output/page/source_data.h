/* A function's source with its time by line, for the side panel of a served page. */
#pragma once

#include "output/json_values.h"
#include "trace/query.h"

/* A function as the page has it. `file` is empty if it is not known. */
struct page_identity {
    const char *name, *module, *symbol, *file;
};

/* NULL if neither an earlier walk nor one of `query` meets such a function. */
const struct function *source_data_find_function(struct trace *trace, const struct query *query,
                                                 const struct page_identity *wanted);
/* `maps` is as for source_file_open(). */
json_object *source_data_create(struct trace *trace, const struct query *query,
                                const struct function *function, char *const *maps);

/* The page's table of functions. The other tables refer to a function by its row in this one. */
#pragma once

#include "analysis/paths/call_graph.h"
#include "output/page/column_table.h"

enum { PAGE_FUNCTIONS_MAX = 50000 };

struct function_table {
    const struct call_graph *graph;
    const struct query *query; /* What it omits is not listed. */
    json_object *table;
    uint32_t *rows; /* By function id: its row plus 1, or 0 if it has no row yet. */
    uint32_t count;
};

/* Returns the function's row, which is added if it is missing, or -1 for the root. */
int64_t function_table_row(struct function_table *functions, uint32_t function);

/* The columns that the page of a comparison has too: `Identity` and `Sums` in data.js. */
void put_identity(json_object *table, struct trace *trace, const struct function *function);
void put_sums(json_object *table, const struct profile_sums *sums);

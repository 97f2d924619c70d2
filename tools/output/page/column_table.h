/* Lists in the page's data. A list is a JSON object with one array for each column, which
 * compresses better than one object for each row. Each function here appends a cell to a column,
 * and creates the column if it is new. */
#pragma once

#include "output/json_values.h"
#include "trace/values.h"

void put_json(json_object *table, const char *column, json_object *cell); /* Frees `cell`. */
void put_integer(json_object *table, const char *column, int64_t cell);
void put_text(json_object *table, const char *column, const char *cell);
/* A column "values" of a call's values as text, unless the trace has none. */
void put_values(json_object *table, const struct trace *trace, struct values values);

/* What the files that write the page share.
 *
 * Lists travel as tables: objects with one array for each column, which pack well. Each put_*()
 * appends a cell to a column, and makes the column if it is new. */
#pragma once

#include "analysis/overview.h"
#include "output/json_values.h"
#include "output/text.h"

enum { PAGE_FUNCTIONS_MAX = 50000 };

/* document.c. Takes `data`. */
void write_document(FILE *stream, json_object *data);

/* fields.c */
/* Takes `cell`. */
void put_json(json_object *table, const char *column, json_object *cell);
void put_integer(json_object *table, const char *column, int64_t cell);
void put_text(json_object *table, const char *column, const char *cell);
void put_identity(json_object *table, struct trace *trace, const struct function *function);
void put_sums(json_object *table, const struct profile_sums *sums);
void set_integer(json_object *object, const char *key, int64_t value);
/* Adds an empty object or table to `parent`. */
json_object *set_object(json_object *parent, const char *key);
/* The report's top-level fields, and what the heading shows. */
json_object *facts_json(const struct trace *trace, const struct walk_summary *summary);
/* The options that narrowed the reading, as they would be typed. */
json_object *filters_json(const struct query *query);

/* roster.c. The page's table of functions. Other tables name a function by its row in it. */
struct roster {
    const struct call_graph *graph;
    json_object *table;
    uint32_t *rows; /* By function id: the row plus 1, or 0. */
    uint32_t count;
};

/* Adds the function if it is not there yet. The root is -1. */
int64_t roster_row(struct roster *roster, uint32_t function);

/* timeline_data.c */
void add_timeline(json_object *data, struct roster *roster, const struct timeline *timeline);

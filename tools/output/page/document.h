/* Builds the HTML file from page.html, the styles, the scripts and the data. */
#pragma once

#include "output/json_values.h"
#include "trace/walk.h"

#include <stdio.h>

/* Adds what the page needs to offer a command for another range of the same trace. */
void document_add_command(json_object *data, const struct trace *trace, const struct query *query);
/* What the page's heading and notices show about one trace: `Facts` in data.js. */
json_object *document_facts(struct trace *trace, const struct walk_summary *summary);
void document_add_options(json_object *data, const struct query *query);
/* Adds the options of `query` to `data`, writes the page, and frees `data`. */
void document_write(FILE *stream, json_object *data, const struct query *query);

/* What `dwell annotate` writes. A range whose first line is 0 stands for the whole function. */
#pragma once

#include "analysis/source/annotation.h"
#include "analysis/source/source_file.h"
#include "output/table.h"

/* The source, with its own time above each calling line and the callees below it. */
void annotation_write_text(FILE *stream, struct trace *trace, const struct annotation *annotation,
                           const struct source_file *source, struct line_range range);

/* For programs: a row for each part. Several functions can share the table. */
void annotation_columns(struct table *table);
void annotation_write_rows(struct table *table, struct trace *trace,
                           const struct annotation *annotation, const struct source_file *source,
                           struct line_range range);
/* The function's sums, those of the range and the state of its source. */
json_object *annotation_json(struct trace *trace, const struct annotation *annotation,
                             const struct source_file *source, struct line_range range);

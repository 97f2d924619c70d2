/* What `dwell annotate` writes. A range whose first line is 0 stands for the whole function. */
#pragma once

#include "analysis/source/annotation.h"
#include "analysis/source/source_file.h"
#include "output/table.h"

/* For people: the source. Above each line that makes calls is the function's own time since its
 * previous call, and below that line are the callees. */
void annotation_write_text(FILE *stream, struct trace *trace, const struct annotation *annotation,
                           const struct source_file *source, struct line_range range);

/* For CSV and JSON: a row for each part of the annotation. Several functions can share a table. */
void annotation_columns(struct table *table);
void annotation_write_rows(struct table *table, struct trace *trace,
                           const struct annotation *annotation, const struct source_file *source,
                           struct line_range range);
/* The sums of the function and of the range, and whether the source has changed since the build. */
json_object *annotation_json(struct trace *trace, const struct annotation *annotation,
                             const struct source_file *source, struct line_range range);

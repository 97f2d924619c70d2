/* The sentences above and below an annotated function. */
#pragma once

#include "analysis/source/annotation.h"
#include "analysis/source/source_file.h"
#include "output/table.h"

void annotation_note_function(struct table *table, struct trace *trace,
                              const struct annotation *annotation);
void annotation_note_range(struct table *table, struct trace *trace,
                           const struct annotation *annotation, struct line_range range);
/* Why the source may not be what was compiled, or NULL. */
char *annotation_doubt_source(const struct source_file *source);

/* The sentences above and below an annotated function. */
#pragma once

#include "analysis/source/annotation.h"
#include "output/table.h"

void annotation_note_function(struct table *table, struct trace *trace,
                              const struct annotation *annotation);
void annotation_note_range(struct table *table, struct trace *trace,
                           const struct annotation *annotation, struct line_range range);

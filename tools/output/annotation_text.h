/* An annotated function for people: its hottest lines, what is inlined in it, and its source. */
#pragma once

#include "analysis/source/annotation.h"
#include "analysis/source/source_file.h"

#include <stdio.h>

/* A range whose first line is 0 stands for the whole function. Cold lines are then folded if the
 * function has samples, unless `shows_all`. */
void annotation_write_text(FILE *stream, struct trace *trace, const struct annotation *annotation,
                           const struct source_file *source, struct line_range range,
                           bool shows_all);

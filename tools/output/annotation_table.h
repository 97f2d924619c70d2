/* What `dwell annotate` writes. A range whose first line is 0 stands for the whole function. */
#pragma once

#include "analysis/source/annotation.h"
#include "analysis/source/source_file.h"
#include "output/table.h"

struct annotation_view {
    enum table_format format;
    const char *lines;       /* The argument of --lines, or NULL. */
    struct line_range range; /* The same, parsed. */
    char **source_maps;      /* "OLD=NEW" */
    bool shows_all;          /* Do not fold cold lines. */
};

/* Removes the annotations that have no lines to show, and adds a sentence to `notes` for each that
 * lacks debug data. Fails if none is left. */
bool annotation_view_filter(struct trace *trace, GPtrArray *annotations,
                            const struct annotation_view *view, GPtrArray *notes, GError **error);
/* A source file that is missing or has changed becomes a warning of the trace. */
void annotation_view_write(FILE *stream, struct trace *trace, const GPtrArray *annotations,
                           const struct annotation_view *view, const struct walk_summary *summary);

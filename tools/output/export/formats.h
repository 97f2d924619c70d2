/* The table of the formats that `dwell export` writes. A new format gets a row in formats.c. */
#pragma once

#include "output/export/export.h"

enum export_trait {
    EXPORT_IS_TIMELINE = 1 << 0,
    EXPORT_HAS_STACKS = 1 << 1,
    EXPORT_IS_BINARY = 1 << 2,
    EXPORT_COMPARES = 1 << 3, /* It can show the difference between two traces. */
};

struct export_format {
    void (*write)(struct export_job *job);
    unsigned traits;
    int default_limit;         /* 0 if the format takes no --limit. */
    const char *file_names[2]; /* Patterns for the names that such files usually have. */
};

/* Both have the same order. The names end with NULL. */
extern const char *const export_format_names[];
extern const struct export_format export_formats[];

/* Returns the index of the format that the file's name suggests, or -1. */
int export_format_of_file(const char *path);

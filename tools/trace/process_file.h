/* Loads one process from its files: the process file, any blocks files, and its rings. */
#pragma once

#include "trace/trace.h"

/* The paths of one process's files. `rings` and `recent` may be NULL. */
struct process_files {
    const char *process, *rings, *recent;
    GPtrArray *blocks;
};

/* Adds the process to the trace, with times on its own clock. Fails only for a newer format. */
bool process_file_load(struct trace *trace, const struct process_files *files, GError **error);
void process_destroy(void *process);

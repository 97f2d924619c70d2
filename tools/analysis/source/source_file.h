/* The source of a traced function, as it is on this machine now. A trace holds no copy of it. */
#pragma once

#include "symbols/call_lines.h"
#include "trace/trace.h"

enum source_state {
    SOURCE_SAME,    /* Its digest matches or, without one, its age and length fit. */
    SOURCE_CHANGED, /* Its digest differs, or it is too short. */
    SOURCE_NEWER,   /* There is no digest, and it was written after the run began. */
    SOURCE_MISSING,
};

typedef struct source_file {
    char *path; /* Where it was sought. */
    enum source_state state;
    GPtrArray *lines; /* Without their endings. */
} SourceFile;

/* `maps` holds "OLD=NEW" strings, or is NULL. The first OLD that is a leading directory of the
 * file's path is replaced with its NEW. */
struct source_file *source_file_open(const struct trace *trace, const struct function_text *text,
                                     char *const *maps);
void source_file_close(struct source_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SourceFile, source_file_close)

/* Lines count from 1. NULL if there is no such line. */
const char *source_file_line(const struct source_file *file, int line);

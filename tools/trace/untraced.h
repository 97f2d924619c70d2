/* Reads and writes the notes in a trace that name a program which could not be traced, and say
 * why. */
#pragma once

#include "common/launch/untraced.h"
#include "trace/trace.h"

/* Reports each note among `paths`: as a problem if the program has hooks, else as a warning. */
void untraced_load(struct trace *trace, const GPtrArray *paths);
/* Returns NULL if the file is damaged. Only the bytes up to the end of `path` are allocated. */
struct dwell_untraced *untraced_read(const char *path);
bool untraced_write(const struct dwell_untraced *note, const char *directory, GError **error);

/* What follows the path in a sentence: "is statically linked, so...". */
const char *untraced_cause_text(uint32_t cause);
/* A sentence that says what is missing, and why. */
char *untraced_describe(const struct dwell_untraced *note);

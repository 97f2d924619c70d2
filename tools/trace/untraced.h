/* The notes about code that ran where the runtime could not be. */
#pragma once

#include "common/launch/untraced.h"
#include "trace/trace.h"

/* Makes problems or warnings of the notes among `paths`. */
void untraced_load(struct trace *trace, const GPtrArray *paths);
/* NULL if the file is damaged. The result ends with its path. */
struct dwell_untraced *untraced_read(const char *path);
bool untraced_write(const struct dwell_untraced *note, const char *directory, GError **error);

/* What follows the path in a sentence: "is statically linked, so...". */
const char *untraced_cause_text(uint32_t cause);
/* A sentence that says what is missing, and why. */
char *untraced_describe(const struct dwell_untraced *note);

/* What `dwell tune` writes: the exclusion file, the compiler flags, and a table that explains
 * them. */
#pragma once

#include "analysis/tune/tune.h"
#include "output/table.h"

enum compiler { COMPILER_GCC, COMPILER_CLANG };

/* For `record --exclude-from`. */
void tune_write_exclusions(FILE *stream, const struct tuning *tuning);
/* A response file, for `cc @FILE`. */
void tune_write_flags(FILE *stream, const struct tuning *tuning, enum compiler compiler);

/* People see only the functions chosen for exclusion, costliest first. CSV and JSON have the other
 * functions too. At most `limit` rows are written, unless it is 0. */
void tune_write_table(struct table *table, enum table_format format, const struct tuning *tuning,
                      guint limit);
/* Sentences about the chosen functions that GCC's lists cannot exclude, and the other functions
 * that the lists exclude by accident. */
GPtrArray *tune_gcc_remarks(const struct tuning *tuning);
/* Says under the table how to apply the tuning, unless it leaves nothing out. `exclusions` is the
 * path of the exclusion file, and `flags` says how the flags are given to GCC. */
void tune_note_next_steps(struct table *table, const struct tuning *tuning, const char *exclusions,
                          const char *flags);
/* Sentences on what makes this trace a poor guide. `protected` holds the patterns of --keep. */
GPtrArray *tune_warnings(const struct tuning *tuning, char **protected);

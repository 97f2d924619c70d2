/* What `dwell tune` writes: the files that carry out a tuning, and its explanation. */
#pragma once

#include "analysis/tune/tune.h"
#include "output/table.h"

enum compiler { COMPILER_GCC, COMPILER_CLANG };

/* For `record --exclude-from`. */
void tune_write_exclusions(FILE *stream, const struct tuning *tuning);
/* A response file, for `cc @FILE`. */
void tune_write_flags(FILE *stream, const struct tuning *tuning, enum compiler compiler);

/* People get the `limit` costliest functions that go, or with 0 all. Programs get every function.
 */
void tune_write_table(struct table *table, enum table_format format, const struct tuning *tuning,
                      guint limit);
/* What GCC's lists take beyond the choice, and what they cannot take. */
GPtrArray *tune_gcc_remarks(const struct tuning *tuning);
/* "about 1.05x the CPU time, 12,000 calls of 310 functions, 30 KB of events" */
char *tune_describe_forecast(struct forecast forecast);

/* The result of `dwell locks`, in every format. */
#pragma once

#include "analysis/locks/locks.h"
#include "output/table.h"

/* `limit` is how many locks to write, and how many conditions, or 0 for all. */
void locks_write(FILE *stream, enum table_format format, const struct locks *locks, guint limit);
/* The variable's name, or "mutex first waited for in parse (parse.c:12)". */
char *lock_row_name(struct trace *trace, const struct lock_row *row);
const char *lock_function_name(struct trace *trace, uint32_t function);

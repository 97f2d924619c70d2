/* What functions are called in an export. Labels are printable and never empty. */
#pragma once

#include "trace/function.h"

/* The short name, followed by " (untimed)" for a frame that was only found by unwinding. */
char *label_create(struct trace *trace, const struct function *function);

/* A label for each function met so far, by id, in a NULL-terminated vector. Other tools merge
 * functions by name, so those that share one are told apart: by module, source file, full C++ name,
 * or else a number. */
char **labels_create_distinct(struct trace *trace);

/* A profile as `dwell report --format json` gives it. Times that were not recorded are null. */
#pragma once

#include "analysis/profile.h"
#include "output/json_values.h"

/* Adds name, symbol, module, file, line and aliases to `object`. */
void function_add_json(json_object *object, struct trace *trace, const struct function *function);
/* Adds wallINFIX_ns and cpuINFIX_ns to `object`. */
void duration_add_json(json_object *object, const struct trace *trace, const char *infix,
                       struct duration duration);
/* Adds blockedINFIX_ns and runnableINFIX_ns. */
void wait_add_json(json_object *object, const struct trace *trace, const char *infix,
                   struct duration duration);
/* Only the trace and summary of `profile` are used, so `row` need not belong to it. */
json_object *profile_row_json(const struct profile *profile, const struct profile_row *row);
/* The top-level fields: elapsed_ns, events, complete and so on. */
json_object *summary_json(struct trace *trace, const struct walk_summary *summary);

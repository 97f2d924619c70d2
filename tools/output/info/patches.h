/* What `dwell info` says about patching: how many functions, and which were not and why. */
#pragma once

#include "output/json_values.h"
#include "trace/trace.h"

/* A sentence for each module that was patched or could not be, and one for each of its reasons. A
 * reason names at most `names_max` functions. */
GPtrArray *info_describe_patches(struct trace *trace, guint names_max);
/* Null for a module that the runtime did not try to patch. */
json_object *info_patch_json(struct trace *trace, struct module *module);

/* The modules of a trace, and the images that name their functions. */
#pragma once

#include "symbols/image.h"
#include "trace/trace.h"

/* Returns the module that a process's record describes, and adds it to the trace if it is new. */
struct module *module_intern(struct trace *trace, const struct dwell_module *record,
                             const char *path);
void module_add_patch_outcome(struct module *module, struct patch_outcome outcome);
void module_destroy(void *module);
/* Gives the modules their final names, once the processes are sorted into runs. */
void modules_assign_names(struct trace *trace);

/* These are thread-safe. Returns NULL if no file has the module's symbols. */
struct image *module_image(struct trace *trace, struct module *module);
/* Finds the link-time address of a function that the module defines. */
bool module_find_symbol(struct trace *trace, struct module *module, const char *name,
                        uint64_t *address);
/* The struct symbol of each function that may be `symbol`, by address, or NULL. A C++ symbol finds
 * its clones and a constructor's variants. Any other finds those with the same short name. */
const GArray *module_find_namesakes(struct trace *trace, struct module *module, const char *symbol);

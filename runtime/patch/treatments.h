/* Decides whether each function of a plan is timed, counted or left alone in this process. */
#pragma once

#include "patch/function.h"

/* An excluded function keeps the treatment NONE and the reason NONE. */
void treatments_choose(struct patched_module *patched, struct captures *captures);
/* Leaves a struct dwell_patch and its exceptions in the module. `patched` may be NULL. */
void treatments_describe(struct module *module, const struct patched_module *patched,
                         enum dwell_patch_reason reason);

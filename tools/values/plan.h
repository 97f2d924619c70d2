/* Makes the value plan of one module: see common/format/value_plan.h. */
#pragma once

#include <glib.h>

/* `notes` gets a sentence for each spec, or part of one, that matches functions but fits none. */
GBytes *value_plan_make(const char *module_path, char *const *specs, GPtrArray *notes,
                        GError **error);

/* From a formal, or an expression over the formals of a function, to a value of the plan. */
#pragma once

#include "values/formal.h"
#include "values/spec.h"

struct planned_value {
    struct dwell_value value; /* Without its function, name and labels. */
    char *name, *labels;
};

struct planned_value expression_plan_formal(const struct formal *formal);
/* Returns why the expression does not fit the types, newly allocated, or NULL. */
char *expression_plan(const struct expression *expression, const GArray *formals,
                      struct planned_value *planned);
void planned_value_clear(void *planned);

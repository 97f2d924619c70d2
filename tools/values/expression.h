/* From a variable, or an expression over the variables of a function, to a value of the plan. */
#pragma once

#include "values/spec.h"
#include "values/variable.h"

struct planned_value {
    struct dwell_value value; /* Without its function, name and labels. */
    char *name, *labels;
};

struct planned_value expression_plan_variable(const struct variable *variable);
/* Returns why the expression does not fit the types, newly allocated, or NULL. */
char *expression_plan(const struct expression *expression, const GArray *variables,
                      struct planned_value *planned);
void planned_value_clear(void *planned);

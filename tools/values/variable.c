#include "values/variable.h"

static void clear_variable(void *variable)
{
    g_free(((struct variable *)variable)->name);
}

GArray *variables_create(void)
{
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(struct variable));

    g_array_set_clear_func(variables, clear_variable);
    return variables;
}

const struct variable *variables_find(const GArray *variables, const char *name)
{
    for (guint i = 0; i < variables->len; i++) {
        if (g_str_equal(g_array_index(variables, struct variable, i).name, name))
            return &g_array_index(variables, struct variable, i);
    }
    return NULL;
}

void variables_add(GArray *variables, const char *name, struct type type, struct storage storage)
{
    struct variable variable = {*name && !variables_find(variables, name)
                                    ? g_strdup(name)
                                    : g_strdup_printf("arg%u", variables->len + 1),
                                type, storage};

    g_array_append_val(variables, variable);
}

#include "values/formal.h"

static void clear_formal(void *formal)
{
    g_free(((struct formal *)formal)->name);
}

GArray *formals_create(void)
{
    GArray *formals = g_array_new(FALSE, FALSE, sizeof(struct formal));

    g_array_set_clear_func(formals, clear_formal);
    return formals;
}

const struct formal *formals_find(const GArray *formals, const char *name)
{
    for (guint i = 0; i < formals->len; i++) {
        if (g_str_equal(g_array_index(formals, struct formal, i).name, name))
            return &g_array_index(formals, struct formal, i);
    }
    return NULL;
}

void formals_add(GArray *formals, const char *name, struct type type, struct storage storage)
{
    struct formal formal = {*name && !formals_find(formals, name)
                                ? g_strdup(name)
                                : g_strdup_printf("arg%u", formals->len + 1),
                            type, storage};

    g_array_append_val(formals, formal);
}

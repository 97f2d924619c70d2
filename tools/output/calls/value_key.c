#include "output/calls/value_key.h"

#include "output/text.h"

const char *value_key(const char *variable)
{
    g_autofree char *name = text_printable(variable);
    g_autofree char *key = g_strconcat(g_str_equal(name, "return") ? "" : "arg_", name, NULL);

    return g_intern_string(key);
}

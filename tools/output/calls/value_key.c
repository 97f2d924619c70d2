#include "output/calls/value_key.h"

#include "output/text.h"

const char *value_key(const char *variable)
{
    g_autofree char *name = text_printable(variable);
    bool is_returned = g_regex_match_simple("^\\**return\\b", name, 0, 0);
    g_autofree char *key = g_strconcat(is_returned ? "" : "arg_", name, NULL);

    return g_intern_string(key);
}

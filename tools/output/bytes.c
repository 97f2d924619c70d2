#include "output/bytes.h"

#include "output/json_values.h"

void bytes_add_json(GString *bytes, const char *text)
{
    g_autoptr(json_object) value = text_json(text);

    bytes_add_text(bytes, text_from_json(value));
}

void bytes_free(void *bytes)
{
    if (bytes)
        g_string_free(bytes, true);
}

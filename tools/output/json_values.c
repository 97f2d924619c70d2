#include "output/json_values.h"

json_object *text_json(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

    return valid ? json_object_new_string(valid) : NULL;
}

json_object *text_json_list(const GPtrArray *texts)
{
    json_object *list = json_object_new_array();

    for (guint i = 0; i < texts->len; i++)
        json_object_array_add(list, text_json(texts->pdata[i]));
    return list;
}

void json_add_integer(json_object *object, const char *key, int64_t value, bool is_known)
{
    json_object_object_add_ex(object, key, is_known ? json_object_new_int64(value) : NULL,
                              JSON_C_OBJECT_ADD_CONSTANT_KEY);
}

void json_add_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add_ex(object, key, text_json(text), JSON_C_OBJECT_ADD_CONSTANT_KEY);
}

const char *text_from_json(json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

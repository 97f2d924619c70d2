#include "output/json_values.h"

#include "output/text.h"

/* json-c escapes only what JSON requires. This also escapes the characters that are unsafe in a
 * terminal. */
static char *escape_unprintable(const char *json)
{
    GString *escaped = g_string_new(NULL);

    for (; *json; json = g_utf8_next_char(json)) {
        gunichar character = g_utf8_get_char(json);

        if (text_can_show(character)) {
            g_string_append_unichar(escaped, character);
            continue;
        }

        g_autofree gunichar2 *units = g_ucs4_to_utf16(&character, 1, NULL, NULL, NULL);
        for (const gunichar2 *unit = units; *unit; unit++)
            g_string_append_printf(escaped, "\\u%04x", *unit);
    }
    return g_string_free(escaped, FALSE);
}

json_object *text_json(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    json_object *string = valid ? json_object_new_string(valid) : NULL;

    if (string && !text_is_printable(valid))
        json_object_set_serializer(string, json_object_userdata_to_json_string,
                                   escape_unprintable(text_from_json(string)),
                                   json_object_free_userdata);
    return string;
}

json_object *text_json_list(const GPtrArray *texts)
{
    json_object *list = json_object_new_array();

    for (guint i = 0; i < texts->len; i++)
        json_object_array_add(list, text_json(texts->pdata[i]));
    return list;
}

void json_add_optional(json_object *object, const char *key, int64_t value, bool is_known)
{
    json_object_object_add_ex(object, key, is_known ? json_object_new_int64(value) : NULL,
                              JSON_C_OBJECT_KEY_IS_CONSTANT);
}

void json_add_integer(json_object *object, const char *key, int64_t value)
{
    json_add_optional(object, key, value, true);
}

void json_add_text(json_object *object, const char *key, const char *text)
{
    json_object_object_add_ex(object, key, text_json(text), JSON_C_OBJECT_KEY_IS_CONSTANT);
}

void json_add_boolean(json_object *object, const char *key, bool value)
{
    json_object_object_add(object, key, json_object_new_boolean(value));
}

json_object *json_add_object(json_object *parent, const char *key)
{
    json_object *object = json_object_new_object();

    json_object_object_add(parent, key, object);
    return object;
}

json_object *json_add_list(json_object *parent, const char *key)
{
    json_object *list = json_object_new_array_ext(1);

    json_object_object_add(parent, key, list);
    return list;
}

const char *text_from_json(json_object *value)
{
    return json_object_to_json_string_ext(value, JSON_C_TO_STRING_NOSLASHESCAPE);
}

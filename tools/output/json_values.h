/* Text and numbers as json-c objects. */
#pragma once

#include <glib.h>
#include <json.h>
#include <stdbool.h>
#include <stdint.h>

/* Converts text to a JSON string, or NULL to null. Invalid UTF-8 is replaced, and unprintable
 * characters are written as escapes. */
json_object *text_json(const char *text);
json_object *text_json_list(const GPtrArray *texts);
/* These add a field to `object`. `key` must outlive the object. json_add_optional() adds an
 * integer, or null if it is not known. */
void json_add_text(json_object *object, const char *key, const char *text);
void json_add_integer(json_object *object, const char *key, int64_t value);
void json_add_optional(json_object *object, const char *key, int64_t value, bool is_known);
void json_add_boolean(json_object *object, const char *key, bool value);
/* These add an empty object or list to `parent`, and return what they added. */
json_object *json_add_object(json_object *parent, const char *key);
json_object *json_add_list(json_object *parent, const char *key);
/* Compact JSON. The text belongs to `value`. */
const char *text_from_json(json_object *value);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_object, json_object_put)

/* Arguments and return values as text and as JSON. */
#pragma once

#include "output/json_values.h"
#include "trace/values.h"

/* Printable text for people: a string has quotes and C's escapes, and "..." after them if it was
 * cut. An enumerator has its name, a pointer is in hex, and what is unknown is "?". */
void value_append_text(GString *text, const struct value *value);
/* What follows a function's name, such as (fd=3, path="/tmp") = 0. Either part may be absent. */
void values_append_text(GString *text, struct values list);
/* For programs: NULL if it is unknown, or is a string that could not be read. Every number is
 * decimal, pointers and enums too. A string is its text, and ends with "..." if it was cut. A NUL,
 * or a byte that is not UTF-8, is written as in \xff. */
json_object *value_json(const struct value *value);
/* An object with a field for each value. */
json_object *values_json(struct values list);

#include "output/values.h"

#include "output/text.h"

#include <float.h>
#include <math.h>

/* The fewest digits that give the same number back. */
static struct short_text format_real(const struct value *value)
{
    double real = value_real(value);
    struct short_text digits;

    for (int count = FLT_DIG; count <= DBL_DECIMAL_DIG; count++) {
        g_autofree char *format = g_strdup_printf("%%.%dg", count);
        double read =
            g_ascii_strtod(g_ascii_formatd(digits.text, sizeof digits.text, format, real), NULL);

        if ((value->variable->facts.bits == 32 ? (float)read : read) == real)
            break;
    }
    return digits;
}

static void append_quoted(GString *text, const struct value *value)
{
    static const char *const escapes[] = {['\0'] = "\\0", ['\t'] = "\\t", ['\n'] = "\\n",
                                          ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\"};
    g_autoptr(GString) escaped = g_string_sized_new(value->length);

    for (uint32_t i = 0; i < value->length; i++) {
        unsigned char byte = (unsigned char)value->text[i];

        if (byte < G_N_ELEMENTS(escapes) && escapes[byte])
            g_string_append(escaped, escapes[byte]);
        else
            g_string_append_c(escaped, (char)byte);
    }

    g_autofree char *printable = text_printable(escaped->str);

    g_string_append_printf(text, "\"%s\"%s", printable,
                           value->form == DWELL_FORM_CUT_TEXT ? "..." : "");
}

static void append_number(GString *text, const struct value *value)
{
    enum dwell_value_type type = value->variable->facts.type;
    g_autofree char *label = value_label(value);
    g_autofree char *printable = label ? text_printable(label) : NULL;

    if (label)
        g_string_append(text, printable);
    else if (type == DWELL_VALUE_SIGNED)
        g_string_append_printf(text, "%" G_GINT64_FORMAT, value_signed(value));
    else if (type == DWELL_VALUE_BOOLEAN && value->number <= 1)
        g_string_append(text, value->number ? "true" : "false");
    else if (type == DWELL_VALUE_FLOAT)
        g_string_append(text, format_real(value).text);
    else if (type < DWELL_VALUE_POINTER)
        g_string_append_printf(text, "%" G_GUINT64_FORMAT, value->number);
    else if (value->number == 0)
        g_string_append(text, "NULL");
    else
        g_string_append_printf(text, "0x%" G_GINT64_MODIFIER "x", value->number);
}

void value_append_text(GString *text, const struct value *value)
{
    if (value->form == DWELL_FORM_UNKNOWN)
        g_string_append_c(text, '?');
    else if (value->form == DWELL_FORM_NUMBER)
        append_number(text, value);
    else
        append_quoted(text, value);
}

void values_append_text(GString *text, struct values list)
{
    struct values arguments, returned;
    struct value value;

    values_split(list, &arguments, &returned);
    for (const char *before = "("; values_next(&arguments, &value); before = ", ") {
        g_autofree char *name = text_printable(value.variable->name);

        g_string_append_c(g_string_append(g_string_append(text, before), name), '=');
        value_append_text(text, &value);
        g_string_append(text, arguments.bytes ? "" : ")");
    }
    if (values_next(&returned, &value))
        value_append_text(g_string_append(text, " = "), &value);
}

/* One replacement character for all bytes that JSON cannot hold would make binary keys alike. */
static json_object *string_json(const struct value *value)
{
    g_autoptr(GString) text = g_string_sized_new(value->length);
    const char *end = value->text + value->length;

    for (const char *rest = value->text, *invalid; rest < end; rest = invalid + 1) {
        g_utf8_validate_len(rest, (gsize)(end - rest), &invalid);
        g_string_append_len(text, rest, invalid - rest);
        if (invalid < end)
            g_string_append_printf(text, "\\x%02x", (unsigned char)*invalid);
    }
    return text_json(g_string_append(text, value->form == DWELL_FORM_CUT_TEXT ? "..." : "")->str);
}

json_object *value_json(const struct value *value)
{
    if (value->form >= DWELL_FORM_TEXT)
        return string_json(value);
    if (value->form == DWELL_FORM_UNKNOWN || value->variable->facts.type >= DWELL_VALUE_C_STRING)
        return NULL;
    if (value->variable->facts.type == DWELL_VALUE_SIGNED)
        return json_object_new_int64(value_signed(value));
    if (value->variable->facts.type != DWELL_VALUE_FLOAT)
        return json_object_new_uint64(value->number);
    /* JSON has no number for NaN and the infinities. */
    return isfinite(value_real(value))
               ? json_object_new_double_s(value_real(value), format_real(value).text)
               : text_json(format_real(value).text);
}

json_object *values_json(struct values list)
{
    json_object *object = json_object_new_object();
    struct value value;

    while (values_next(&list, &value)) {
        g_autofree char *name = text_printable(value.variable->name);

        json_object_object_add(object, name, value_json(&value));
    }
    return object;
}

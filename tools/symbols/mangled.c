/* This only finds where the parts of a symbol end. Each function returns what follows the part that
 * it passes, or NULL to give up. */
#include "symbols/mangled.h"

#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH_MAX = 1000 };

static const char *skip_part(const char *text, bool is_in_name, int depth);

static const char *skip_past(const char *text, char last)
{
    text = text ? strchr(text, last) : NULL;
    return text ? text + 1 : NULL;
}

static const char *skip_bytes(const char *text, size_t count)
{
    return strnlen(text, count) == count ? text + count : NULL;
}

static const char *skip_list(const char *text, bool is_name, int depth)
{
    while (text && *text != 'E')
        text = skip_part(text, is_name, depth + 1);
    return text ? text + 1 : NULL;
}

/* After the L come a type and a value, or another symbol. */
static const char *skip_literal(const char *text, int depth)
{
    if (g_str_has_prefix(text, "_Z"))
        return skip_part(text + 1, false, depth + 1);
    text = skip_part(text + (text[0] == 'S' && text[1] == 't' ? 2 : 0), false, depth + 1);
    return skip_past(text, 'E');
}

static const char *skip_part(const char *text, bool is_in_name, int depth)
{
    char *end;

    if (!*text || depth > DEPTH_MAX)
        return NULL;
    if (g_ascii_isdigit(*text)) {
        size_t length = strtoul(text, &end, 10);

        return skip_bytes(end, length);
    }
    switch (*text) {
    case 'Z':
        return skip_list(text + 1 + (text[1] == 'L'), false, depth);
    case 'F':
    case 'I':
    case 'J':
    case 'N':
    case 'X':
        return skip_list(text + 1, *text == 'N', depth);
    case 'L':
        return is_in_name ? text + 1 : skip_literal(text + 1, depth);
    case 'S':
        return g_ascii_islower(text[1]) ? text + 2 : skip_past(text, '_');
    case 'U':
        return skip_past(text[1] == 'l' ? skip_list(text + 2, false, depth) : text, '_');
    case 'A':
    case 'T':
        return skip_past(text, '_');
    case 'D':
        if (text[1] == 't' || text[1] == 'T')
            return NULL;
        return text[1] == 'v' ? skip_past(text, '_') : skip_bytes(text, 2);
    case 'C':
    case '_':
        return skip_bytes(text, 2);
    default:
        if (is_in_name && g_str_has_prefix(text, "cv"))
            return skip_part(text + 2 + strspn(text + 2, "PROK"), false, depth + 1);
        /* In a name, two letters stand for an operator. */
        return skip_bytes(text, is_in_name && g_ascii_islower(*text) ? 2 : 1);
    }
}

static const char *copy_part(GString *out, const char *text)
{
    const char *end = skip_part(text, true, 0);

    if (end && text[0] == 'U' && text[1] == 'l') {
        g_string_append(out, "Ulv");
        text = memrchr(text, 'E', end - text);
    }
    if (end && *text != 'I')
        g_string_append_len(out, text, end - text);
    return end;
}

static const char *copy_name(GString *out, const char *text, int depth)
{
    if (depth > DEPTH_MAX)
        return NULL;
    /* Something local: its function, that function's parameters, and its own name. */
    if (*text == 'Z') {
        text = skip_list(copy_name(g_string_append_c(out, 'Z'), text + 1, depth + 1), false, 0);
        return text ? copy_name(g_string_append(out, "vE"), text, depth + 1) : NULL;
    }
    if (*text == 'N') {
        g_string_append_c(out, *text++);
        while (text && *text != 'E')
            text = copy_part(out, text);
        g_string_append_c(out, 'E');
        return text ? text + 1 : NULL;
    }
    while (text && (*text == 'L' || g_str_has_prefix(text, "St") || g_str_has_prefix(text, "li")))
        text = copy_part(out, text);
    return text ? copy_part(out, text) : NULL;
}

char *mangled_abridge(const char *symbol)
{
    GString *out = g_string_new("_Z");
    bool is_known = g_str_has_prefix(symbol, "_Z") && copy_name(out, symbol + 2, 0);

    return g_string_free(g_string_append_c(out, 'v'), !is_known);
}

/* Reads only where the parts of a symbol end. Each function returns what follows the part that it
 * passes, or NULL to give up. */
#include "dwell/outline.h"

#include <string.h>

enum { DEPTH_MAX = 500, NUMBER_MAX = 1 << 24 };

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static bool is_lower(char character)
{
    return character >= 'a' && character <= 'z';
}

static const char *skip_any_of(const char *text, const char *set)
{
    while (is_one_of(*text, set))
        text++;
    return text;
}

static const char *take_number(const char *text, size_t *number)
{
    for (*number = 0; is_digit(*text); text++)
        *number = *number < NUMBER_MAX ? *number * 10 + (size_t)(*text - '0') : *number;
    return text;
}

static const char *skip_part(const char *text, bool is_in_name, int depth);

static const char *skip_past(const char *text, char last)
{
    text = text ? strchr(text, last) : NULL;
    return text ? text + 1 : NULL;
}

static const char *skip_bytes(const char *text, size_t count)
{
    for (; count > 0 && *text; count--)
        text++;
    return count == 0 ? text : NULL;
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
    if (strncmp(text, "_Z", 2) == 0)
        return skip_part(text + 1, false, depth + 1);
    text = skip_part(text + (text[0] == 'S' && text[1] == 't' ? 2 : 0), false, depth + 1);
    return skip_past(text, 'E');
}

static const char *skip_part(const char *text, bool is_in_name, int depth)
{
    size_t length;

    if (!*text || depth > DEPTH_MAX)
        return NULL;
    if (is_digit(*text)) {
        text = take_number(text, &length);
        return skip_bytes(text, length);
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
        return is_lower(text[1]) ? text + 2 : skip_past(text, '_');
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
        if (is_in_name && strncmp(text, "cv", 2) == 0)
            return skip_part(skip_any_of(text + 2, "PROK"), false, depth + 1);
        /* In a name, two letters stand for an operator. */
        return skip_bytes(text, is_in_name && is_lower(*text) ? 2 : 1);
    }
}

/* In a table of entries that are two letters, a text and a semicolon. */
static bool add_from_table(struct text *name, const char *table, const char *code,
                           const char *prefix)
{
    size_t length;

    for (const char *entry; (entry = text_next_item(&table, ";", &length));) {
        if (strncmp(entry, code, 2) == 0) {
            text_add(name, prefix);
            text_add_bytes(name, entry + 2, length - 2);
            return true;
        }
    }
    return false;
}

struct outline {
    struct text *name;
    const char *class_start, *class_end; /* What a constructor would be called. */
};

static const char *add_identifier(struct outline *outline, const char *in)
{
    const char *end = skip_part(in, true, 0);
    size_t length;

    if (!end)
        return NULL;
    outline->class_start = take_number(in, &length);
    outline->class_end = end;
    if (strncmp(outline->class_start, "_GLOBAL__N", strlen("_GLOBAL__N")) == 0)
        text_add(outline->name, "(anonymous namespace)");
    else
        text_add_bytes(outline->name, outline->class_start, (size_t)(end - outline->class_start));
    return end;
}

/* Returns NULL at anything that it does not know. */
static const char *add_component(struct outline *outline, const char *in)
{
    static const char scopes[] = "Ststd;Sastd::allocator;Sbstd::basic_string;Ssstd::string;"
                                 "Sistd::istream;Sostd::ostream;Sdstd::iostream";
    static const char operators[] =
        "nw new;na new[];dl delete;da delete[];ps+;ng-;ad&;de*;co~;pl+;mi-;ml*;dv/;rm%;an&;or|;eo^;"
        "aS=;pL+=;mI-=;mL*=;dV/=;rM%=;aN&=;oR|=;eO^=;ls<<;rs>>;lS<<=;rS>>=;eq==;ne!=;lt<;gt>;le<=;"
        "ge>=;ss<=>;nt!;aa&&;oo||;pp++;mm--;cm,;pm->*;pt->;cl();ix[];aw co_await";
    struct text *name = outline->name;
    size_t number;

    in += *in == 'L';
    if (name->length > 0)
        text_add(name, "::");
    if (is_digit(*in))
        return add_identifier(outline, in);
    /* An inherited constructor keeps its base's name. */
    if (in[0] == 'C' && in[1] == 'I' && in[2] &&
        (is_digit(in[3]) || (strncmp(in + 3, "St", 2) == 0 && is_digit(in[5]))))
        return add_identifier(outline, is_digit(in[3]) ? in + 3 : in + 5);
    if (is_one_of(*in, "CD") && is_digit(in[1])) {
        text_add(name, *in == 'D' ? "~" : "");
        text_add_bytes(name, outline->class_start,
                       (size_t)(outline->class_end - outline->class_start));
        return in + 2;
    }
    if (in[0] == 'U' && in[1] == 'l') {
        if (!(in = skip_list(in + 2, false, 0)))
            return NULL;
        text_add(name, "{lambda#");
        take_number(in, &number);
        text_add_decimal(name, is_digit(*in) ? number + 2 : 1);
        text_add(name, "}");
        return skip_past(in, '_');
    }
    if (add_from_table(name, scopes, in, "")) {
        outline->class_end = outline->class_start = name->start + name->length;
        while (outline->class_start > name->start && outline->class_start[-1] != ':')
            outline->class_start--;
        return in + 2;
    }
    if (add_from_table(name, operators, in, "operator"))
        return in + 2;
    if (in[0] == 'l' && in[1] == 'i' && is_digit(in[2])) {
        text_add(name, "operator\"\" ");
        return add_identifier(outline, in + 2);
    }
    if (in[0] == 'c' && in[1] == 'v')
        text_add(name, in[2] == 'b'   ? "operator bool"
                       : in[2] == 'i' ? "operator int"
                                      : "operator ");
    return NULL;
}

/* ABI tags, template arguments, and the mark of a member's initialiser. */
static const char *skip_decorations(const char *in)
{
    while (in && is_one_of(*in, "BIM"))
        in = *in == 'M' ? in + 1 : skip_part(in + (*in == 'B'), true, 0);
    return in;
}

/* A name that is not local to a function. */
static const char *add_qualified(struct outline *outline, const char *in)
{
    if (*in != 'N') {
        if (in[0] == 'S' && in[1] == 't')
            in = add_component(outline, in);
        return skip_decorations(add_component(outline, in));
    }
    in = skip_any_of(in + 1, "rVKRO");
    while (in && *in && *in != 'E')
        in = skip_decorations(add_component(outline, in));
    return in && *in ? in + 1 : NULL;
}

void dwell_add_outline(struct text *name, const char *symbol)
{
    struct outline outline = {name, "", ""};
    const char *in = symbol + 2;
    size_t length = 0, enclosing = 0;

    if (strncmp(symbol, "_Z", 2) != 0) {
        while (symbol[length] && symbol[length] != '.' && symbol[length] != '@')
            length++;
        text_add_bytes(name, symbol, length);
        return;
    }
    outline.class_end = outline.class_start;
    for (; *in == 'Z'; in++)
        enclosing++;
    /* Something local follows its function, and that function's parameters. */
    for (in = add_qualified(&outline, in); enclosing > 0 && (in = skip_list(in, false, 0));
         enclosing--)
        in = add_qualified(&outline, in);
}

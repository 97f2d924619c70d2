#include "modules/pattern.h"

#include "os/os.h"

#include <string.h>

enum { LOCAL_DEPTH_MAX = 8 };

bool pattern_matches(const char *pattern, size_t length, const char *name)
{
    const char *end = pattern + length;
    const char *after_star = NULL, *star_took = NULL;

    while (*name) {
        if (pattern < end && *pattern == '*') {
            after_star = ++pattern;
            star_took = name;
        } else if (pattern < end && (*pattern == '?' || *pattern == *name)) {
            pattern++;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = ++star_took;
        } else {
            return false;
        }
    }
    while (pattern < end && *pattern == '*')
        pattern++;
    return pattern == end;
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static const char *skip_past(const char *in, char last)
{
    while (*in && *in != last)
        in++;
    return *in ? in + 1 : in;
}

static const char *take_number(const char *in, size_t *number)
{
    for (*number = 0; is_digit(*in); in++)
        *number = MIN(*number * 10 + (size_t)(*in - '0'), SIZE_MAX / 16);
    return in;
}

/* A length, and that many characters. */
static const char *take_identifier(const char *in, const char **start)
{
    size_t length;

    for (*start = in = take_number(in, &length); length > 0 && *in; length--)
        in++;
    return in;
}

/* The digits of a literal are a value, not a length. */
static const char *skip_literal(const char *in, size_t *depth)
{
    const char *unused;

    if (*in == '_' || *in == 'N' || *in == 'Z') {
        ++*depth;
        return in + (*in == '_' ? 2 : 0);
    }
    if (in[0] == 'S' && in[1] == 't')
        in += 2;
    return skip_past(is_digit(*in) ? take_identifier(in, &unused) : in, 'E');
}

static const char *skip_token(const char *in, size_t *depth, bool in_expression)
{
    const char *unused;
    size_t number;

    if (is_digit(*in))
        return *take_number(in, &number) == 'E' && in[-1] == 'E' ? take_number(in, &number)
                                                                 : take_identifier(in, &unused);
    if (*in == 'L' && !(is_digit(in[1]) && is_one_of(in[-1], "tN")))
        return skip_literal(in + 1, depth);
    if (*in == 'S' && in[1] >= 'a')
        return in + 2;
    if (is_one_of(*in, "STA") || (in[0] == 'D' && in[1] == 'v') || (in[0] == 'U' && in[1] == 't') ||
        (in_expression && in[0] == 'f' && in[1] == 'p'))
        return skip_past(in, '_');
    if ((in[0] == 'D' && is_one_of(in[1], "Tt")) || (in[0] == 'U' && in[1] == 'l') ||
        (in_expression && in[1] == 'l' && is_one_of(in[0], "cit"))) {
        ++*depth;
        return in + 2;
    }
    if ((*in == 'D' && in[1]) || (*in == 'C' && is_digit(in[1])))
        return in + 2;
    *depth += is_one_of(*in, "INXJFZ");
    return in + 1;
}

/* Skips types and template arguments, and the E that ends them. */
static const char *skip_to_end(const char *in)
{
    size_t depth = 1, expression_depth = 0;

    while (*in && depth > 0) {
        if (*in == 'E') {
            size_t number;

            expression_depth = depth-- == expression_depth ? 0 : expression_depth;
            /* A lambda's number follows its parameters. */
            in = depth > 0 && *take_number(in + 1, &number) == '_' && number < 10 &&
                         in[-1] != 'E' && (in[1] == '_' || in[3] == 'E')
                     ? skip_past(in, '_')
                     : in + 1;
            continue;
        }
        if (!expression_depth && (*in == 'X' || (in[0] == 'D' && is_one_of(in[1], "Tt"))))
            expression_depth = depth + 1;
        in = skip_token(in, &depth, expression_depth != 0);
    }
    return in;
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
    const char *end = take_identifier(in, &outline->class_start);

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
    if (in[0] == 'C' && in[1] == 'I' && in[2] && (is_digit(in[3]) || strncmp(in + 3, "St", 2) == 0))
        return add_identifier(outline, is_digit(in[3]) ? in + 3 : in + 5);
    if (is_one_of(*in, "CD") && is_digit(in[1])) {
        text_add(name, *in == 'D' ? "~" : "");
        text_add_bytes(name, outline->class_start,
                       (size_t)(outline->class_end - outline->class_start));
        return in + 2;
    }
    if (in[0] == 'U' && in[1] == 'l') {
        in = skip_to_end(in + 2);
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
    if (in[0] == 'c' && in[1] == 'v')
        text_add(name, in[2] == 'b'   ? "operator bool"
                       : in[2] == 'i' ? "operator int"
                                      : "operator ");
    return NULL;
}

static const char *skip_decorations(const char *in)
{
    const char *unused;

    while (in && is_one_of(*in, "BIM"))
        in = *in == 'B'   ? take_identifier(in + 1, &unused)
             : *in == 'I' ? skip_to_end(in + 1)
                          : in + 1;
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
    for (in++; is_one_of(*in, "rVKRO");)
        in++;
    while (in && *in && *in != 'E')
        in = skip_decorations(add_component(outline, in));
    return in && *in ? in + 1 : NULL;
}

void pattern_add_short_name(struct text *name, const char *symbol)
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
    for (; *in == 'Z' && enclosing < LOCAL_DEPTH_MAX; in++)
        enclosing++;
    for (in = add_qualified(&outline, in); in && enclosing > 0; enclosing--)
        in = add_qualified(&outline, skip_to_end(in));
}

#include "common/names/rust_name.h"

#include <string.h>

/* Back references can form a loop, or stand for gigabytes. */
enum { DEPTH_MAX = 96, STEPS_MAX = 1 << 14 };
enum { HASH_BYTES = 17 };

struct reader {
    const char *start, *in, *end;
    struct text *out; /* NULL while a part is left out. */
    unsigned depth, steps;
    bool has_failed;
};

typedef void production(struct reader *reader);

static bool is_in(char letter, char first, char last)
{
    return letter >= first && letter <= last;
}

static char next(struct reader *reader)
{
    reader->has_failed |= reader->in == reader->end;
    return (char)(reader->has_failed ? '\0' : *reader->in++);
}

static bool skip_if(struct reader *reader, char letter)
{
    return *reader->in == letter && next(reader);
}

static void emit(struct reader *reader, const char *string)
{
    if (reader->out)
        text_add(reader->out, string);
}

static uint64_t digit_value(char digit)
{
    return (uint64_t)(digit <= '9'   ? digit - '0'
                      : digit >= 'a' ? digit - 'a' + 10
                                     : digit - 'A' + 36);
}

/* Reads a decimal length, and checks that so many bytes are left. */
static size_t read_length(struct reader *reader)
{
    size_t length = 0;

    reader->has_failed |= !is_in(*reader->in, '0', '9');
    if (skip_if(reader, '0'))
        return 0;
    while (!reader->has_failed && is_in(*reader->in, '0', '9')) {
        length = length * 10 + digit_value(next(reader));
        reader->has_failed |= length > (size_t)(reader->end - reader->in);
    }
    return reader->has_failed ? 0 : length;
}

/* The v0 mangling */

static production path, type, constant;

static void descend(struct reader *reader, production *part)
{
    reader->has_failed |= ++reader->depth > DEPTH_MAX || ++reader->steps > STEPS_MAX;
    if (!reader->has_failed)
        part(reader);
    reader->depth--;
}

static void omit(struct reader *reader, production *part)
{
    struct text *out = reader->out;

    reader->out = NULL;
    descend(reader, part);
    reader->out = out;
}

static void list(struct reader *reader, production *item, const char *separator)
{
    for (const char *before = ""; !reader->has_failed && !skip_if(reader, 'E');
         before = separator) {
        emit(reader, before);
        descend(reader, item);
    }
}

/* In base 62, and one more than its digits say, if it has any. */
static uint64_t number(struct reader *reader)
{
    uint64_t value = 0;

    if (skip_if(reader, '_'))
        return 0;
    while (!reader->has_failed && !skip_if(reader, '_'))
        value = value * 62 + digit_value(next(reader));
    return value + 1;
}

static uint64_t number_after(struct reader *reader, char tag)
{
    return skip_if(reader, tag) ? number(reader) + 1 : 0;
}

static void repeat(struct reader *reader, production *part)
{
    uint64_t offset = number(reader);
    const char *after = reader->in;

    reader->has_failed |= offset >= (uint64_t)(after - reader->start);
    if (reader->has_failed || !reader->out)
        return;
    reader->in = reader->start + offset;
    descend(reader, part);
    reader->in = after;
}

/* One that is not ASCII stays in Punycode. */
static void identifier(struct reader *reader)
{
    skip_if(reader, 'u');

    size_t length = read_length(reader);
    skip_if(reader, '_');
    reader->has_failed |= length > (size_t)(reader->end - reader->in);
    if (reader->has_failed)
        return;
    if (reader->out)
        text_add_bytes(reader->out, reader->in, length);
    reader->in += length;
}

static void argument(struct reader *reader)
{
    if (!number_after(reader, 'L'))
        descend(reader, skip_if(reader, 'K') ? constant : type);
}

static void arguments(struct reader *reader)
{
    list(reader, argument, "");
}

/* A capital marks an item that the compiler made, such as a closure. */
static void nested_path(struct reader *reader)
{
    char space = next(reader);

    descend(reader, path);

    uint64_t index = number_after(reader, 's');
    bool has_name = *reader->in != '0';
    if (!is_in(space, 'A', 'Z')) {
        emit(reader, has_name ? "::" : "");
        identifier(reader);
        return;
    }
    emit(reader, space == 'C' ? "::{closure" : "::{shim");
    emit(reader, has_name ? ":" : "");
    identifier(reader);
    emit(reader, "#");
    if (reader->out)
        text_add_decimal(reader->out, index);
    emit(reader, "}");
}

static void path(struct reader *reader)
{
    char tag = next(reader);

    if (tag == 'C' || tag == 'M' || tag == 'X')
        number_after(reader, 's');
    if (tag == 'M' || tag == 'X')
        omit(reader, path); /* Where the impl block is. */
    switch (tag) {
    case 'C':
        return identifier(reader);
    case 'N':
        return nested_path(reader);
    case 'M':
        return descend(reader, type);
    case 'X':
    case 'Y':
        emit(reader, "<");
        descend(reader, type);
        emit(reader, " as ");
        descend(reader, path);
        return emit(reader, ">");
    case 'I':
        descend(reader, path);
        return omit(reader, arguments);
    case 'B':
        return repeat(reader, path);
    default:
        reader->has_failed = true;
    }
}

static void field(struct reader *reader)
{
    number_after(reader, 's');
    identifier(reader);
    descend(reader, constant);
}

/* Constants are only ever left out. */
static void constant(struct reader *reader)
{
    char tag = next(reader);

    if (tag == 'V') {
        descend(reader, path);
        tag = next(reader);
    }
    if (tag == 'R' || tag == 'Q')
        descend(reader, constant);
    else if (tag == 'A' || tag == 'T' || tag == 'S')
        list(reader, tag == 'S' ? field : constant, "");
    else if (tag != 'p' && tag != 'U')
        number(reader);
}

static void signature(struct reader *reader)
{
    number_after(reader, 'G');
    skip_if(reader, 'U');
    if (skip_if(reader, 'K') && !skip_if(reader, 'C'))
        identifier(reader);
    list(reader, type, "");
    descend(reader, type);
}

static void bound(struct reader *reader)
{
    descend(reader, path);
    while (skip_if(reader, 'p')) {
        omit(reader, identifier);
        omit(reader, argument);
    }
}

static void type(struct reader *reader)
{
    static const char basic[][6] = {"i8",   "bool",  "char",  "f64", "str", "f32", "",
                                    "u8",   "isize", "usize", "",    "i32", "u32", "i128",
                                    "u128", "_",     "",      "",    "i16", "u16", "()",
                                    "...",  "",      "i64",   "u64", "!"};
    const char *start = reader->in;
    char tag = next(reader);

    switch (tag) {
    case 'A':
    case 'S':
        emit(reader, "[");
        descend(reader, type);
        if (tag == 'A')
            omit(reader, constant);
        return emit(reader, tag == 'A' ? "; _]" : "]");
    case 'T':
        emit(reader, "(");
        list(reader, type, ", ");
        return emit(reader, ")");
    case 'R':
    case 'Q':
        number_after(reader, 'L');
        emit(reader, tag == 'R' ? "&" : "&mut ");
        return descend(reader, type);
    case 'P':
    case 'O':
        emit(reader, tag == 'P' ? "*const " : "*mut ");
        return descend(reader, type);
    case 'F':
        emit(reader, "fn");
        return omit(reader, signature);
    case 'D':
        emit(reader, "dyn ");
        number_after(reader, 'G');
        list(reader, bound, " + ");
        return (void)number_after(reader, 'L');
    case 'B':
        return repeat(reader, type);
    default:
        if (is_in(tag, 'a', 'z'))
            return emit(reader, basic[tag - 'a']);
        reader->in = start;
        descend(reader, path);
    }
}

static void v0_symbol(struct reader *reader)
{
    descend(reader, path);
    if (is_in(*reader->in, 'A', 'Z'))
        omit(reader, path); /* The crate that made this copy. */
}

/* The legacy mangling */

/* Reads one character of a part that ends at `end`. It may be escaped, as in "$LT$" or "$u20$". */
static char legacy_character(struct reader *reader, const char *end)
{
    static const char escapes[][6] = {"<$LT$", ">$GT$", "&$RF$", "*$BP$",
                                      "($LP$", ")$RP$", "@$SP$", ",$C$"};
    const char *in = reader->in;
    size_t left = (size_t)(end - in);

    for (size_t i = 0; *in == '$' && i < sizeof escapes / sizeof *escapes; i++) {
        size_t length = strlen(escapes[i] + 1);

        if (length <= left && memcmp(in, escapes[i] + 1, length) == 0) {
            reader->in += length;
            return escapes[i][0];
        }
    }
    if (left >= 5 && in[0] == '$' && in[1] == 'u' && is_in(in[2], '2', '7') && in[4] == '$') {
        reader->in += 5;
        return (char)(digit_value(in[2]) * 16 + digit_value(in[3]) % 16);
    }
    reader->in++;
    if (*in == '.')
        return in[1] == '.' || in[-1] == '.' ? ':' : '-';
    return *in;
}

/* A "<" right after a name opens generic arguments. Any other opens a type, as in "<T as U>". */
static void legacy_part(struct reader *reader, const char *end)
{
    unsigned depth = 0;
    char before = ' ';

    if (reader->in[0] == '_' && reader->in[1] == '$')
        reader->in++;
    while (reader->in < end) {
        char letter = legacy_character(reader, end);
        bool follows_name = is_in(before, 'a', 'z') || is_in(before, 'A', 'Z') ||
                            is_in(before, '0', '9') || before == '_';

        if (letter == '<' && (depth > 0 || follows_name))
            depth++;
        else if (depth == 0)
            text_add_bytes(reader->out, &letter, 1);
        else if (letter == '>' && before != '-')
            depth--;
        before = letter;
    }
}

static bool is_final_hash(const char *part, size_t length)
{
    bool is_hash = length == HASH_BYTES && part[0] == 'h' && part[length] == 'E';

    for (size_t i = 1; is_hash && i < length; i++)
        is_hash = is_in(part[i], '0', '9') || is_in(part[i], 'a', 'f');
    return is_hash;
}

static void legacy_symbol(struct reader *reader)
{
    reader->in++;
    for (bool is_first = true; !reader->has_failed; is_first = false) {
        size_t length = read_length(reader);

        reader->has_failed |= length == 0;
        if (!is_first && is_final_hash(reader->in, length)) {
            reader->in += length + 1;
            return;
        }
        emit(reader, is_first ? "" : "::");
        if (!reader->has_failed)
            legacy_part(reader, reader->in + length);
    }
}

const char *dwell_add_rust_name(struct text *name, const char *symbol)
{
    bool is_v0 = strncmp(symbol, "_R", 2) == 0;

    if (!is_v0 && strncmp(symbol, "_ZN", 3) != 0)
        return NULL;

    const struct text before = *name;
    struct reader reader = {
        .start = symbol + 2, .in = symbol + 2, .end = symbol + strlen(symbol), .out = name};

    (is_v0 ? v0_symbol : legacy_symbol)(&reader);
    if (!reader.has_failed && (!*reader.in || *reader.in == '.' || *reader.in == '@'))
        return reader.in;
    *name = before;
    name->start[name->length] = '\0';
    return NULL;
}

#include "symbols/names.h"

#include "dwell/outline.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

char *__cxa_demangle(const char *symbol, char *buffer, size_t *bytes, int *status);

#define ANONYMOUS "(anonymous namespace)"

enum { OUTLINE_BYTES = 2048 };

static bool starts_with(const char *text, const char *prefix)
{
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

/* The length of the first of `prefixes` that `text` starts with, or 0. */
static size_t match_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !starts_with(text, *prefixes))
        prefixes++;
    return *prefixes ? strlen(*prefixes) : 0;
}

static bool is_all_suffixes(const char *text)
{
    static const char *const words[] = {"isra", "constprop",  "part",   "cold",        "lto_priv",
                                        "llvm", "localalias", "__uniq", "specialized", NULL};

    while (*text == '.') {
        size_t length = match_any(text + 1, words);

        length = length ? length : strspn(text + 1, "0123456789");
        if (length == 0)
            return false;
        text += 1 + length;
    }
    return *text == '\0';
}

char *name_without_suffix(const char *symbol)
{
    const char *dot = strchr(symbol, '.');

    while (dot && (dot == symbol || !is_all_suffixes(dot)))
        dot = strchr(dot + 1, '.');
    return dot ? g_strndup(symbol, dot - symbol) : g_strdup(symbol);
}

/* The demangler would take a C function called "f" for the type float. */
static char *demangle(const char *symbol)
{
    return starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
}

char *name_full(const char *symbol)
{
    g_autofree char *bare = name_without_suffix(symbol);
    char *full = demangle(bare);

    return full ? full : g_steal_pointer(&bare);
}

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || character == '$' || character & 0x80;
}

/* Passes a word. The signs of an operator count as part of it. */
static const char *skip_word(const char *text)
{
    static const char *const signs[] = {
        "()", "[]", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "==", "!=",   "&&", "||",
        "++", "--", "->",  "+=",  "-=",  "*=",  "/=", "%=", "&=", "|=", "^=", "<",    ">",  "=",
        "!",  "&",  "|",   "+",   "-",   "*",   "/",  "%",  "^",  "~",  ",",  "\"\"", NULL};
    const char *end = text;

    while (is_word_character(*end))
        end++;
    if (end - text == strlen("operator") && starts_with(text, "operator"))
        end += match_any(end, signs);
    return end;
}

static bool opens_group(char character)
{
    return character == '(' || character == '[' || character == '{';
}

/* Passes what a (, [ or { opens. */
static const char *skip_group(const char *text)
{
    int depth = 0;

    do {
        depth += opens_group(*text) - (*text == ')' || *text == ']' || *text == '}');
    } while (*++text && depth > 0);
    return text;
}

/* Passes template arguments. Expressions among them can hold a < that nothing closes. */
static const char *skip_arguments(const char *start)
{
    static const char *const after_operand[] = {"<<", "<=", "<", ">=", ">>(", NULL};
    const char *text = start + 1;

    for (int depth = 1; depth > 0;) {
        if (!*text)
            return start + 1;
        if (is_word_character(*text)) {
            text = skip_word(text);
        } else if (opens_group(*text)) {
            text = skip_group(text);
            text += text[-1] == ')' ? MIN(match_any(text, after_operand), 2) : 0;
        } else {
            depth += (*text == '<') - (*text == '>' && text[-1] != '-');
            text++;
        }
    }
    return text;
}

static const char *skip_qualifiers(const char *text)
{
    static const char *const qualifiers[] = {" const", " volatile", " restrict", " &&", " &", NULL};

    for (size_t length; (length = match_any(text, qualifiers));)
        text += length;
    return text;
}

/* "{lambda(int)#1}" becomes "{lambda#1}". */
static const char *take_unnamed(GString *name, const char *text)
{
    const char *end = skip_group(text);
    const char *number = memrchr(text, '#', end - text);

    if (number && starts_with(text, "{lambda")) {
        g_string_append(name, "{lambda");
        text = number;
    }
    g_string_append_len(name, text, end - text);
    return end;
}

/* What follows "operator " is a type or a word such as new[], and it runs up to the parameters. */
static const char *take_operator_words(GString *name, const char *text)
{
    while (*text && !(*text == '(' && text[-1] != ' ' && !starts_with(text, ANONYMOUS))) {
        if (*text == '<') {
            text = skip_arguments(text);
        } else if (starts_with(text, "[abi:")) {
            text = skip_group(text);
        } else if (*text == '(') {
            /* "operator void (*)(int)()": only the last group holds parameters. */
            const char *end = skip_group(text);

            end = *end == '(' && text[1] == '*' ? skip_group(end) : end;
            g_string_append_len(name, text, end - text);
            text = end;
        } else {
            g_string_append_c(name, *text++);
        }
    }
    return text;
}

static const char *take_word(GString *name, const char *text)
{
    const char *end = skip_word(text);

    if (starts_with(text, "decltype(") || starts_with(text, "decltype ("))
        return skip_group(strchr(text, '('));
    g_string_append_len(name, text, end - text);
    if (starts_with(text, "operator ") || starts_with(text, "operator\"\""))
        return take_operator_words(name, end);
    /* The space of "operator< <int>". */
    return end + (end[-1] == '<' && *end == ' ');
}

/* Reads a demangled name from the left. Whatever came before a space, * or & was return type. */
static void take_name(GString *name, const char *text)
{
    size_t start = name->len;

    while (*text) {
        if (is_word_character(*text)) {
            text = take_word(name, text);
        } else if (starts_with(text, ANONYMOUS)) {
            g_string_append(name, ANONYMOUS);
            text += strlen(ANONYMOUS);
        } else if (*text == '(' && name->len > start) {
            text = skip_qualifiers(skip_group(text));
            /* A ) here closes the start of a returned pointer to a function or an array. */
            if (*text == ')')
                return;
        } else if (*text == '<') {
            text = skip_arguments(text);
        } else if (*text == '[') {
            text = skip_group(text);
        } else if (*text == '{') {
            text = take_unnamed(name, text);
        } else if (strchr(" *&(", *text)) {
            g_string_truncate(name, start);
            text++;
        } else {
            g_string_append_c(name, *text++);
        }
    }
}

char *name_short(const char *symbol)
{
    static const char *const roles[] = {"non-virtual thunk to ",
                                        "virtual thunk to ",
                                        "covariant return thunk to ",
                                        "TLS init function for ",
                                        "TLS wrapper function for ",
                                        "transaction clone for ",
                                        NULL};
    g_autofree char *bare = name_without_suffix(symbol);
    g_autofree char *full = demangle(bare);
    TEXT(outline, OUTLINE_BYTES);

    if (!full && starts_with(bare, "_Z"))
        dwell_add_outline(&outline, bare);
    if (!full)
        return outline.length > 0 ? g_strdup(outline.start) : g_steal_pointer(&bare);

    GString *name = g_string_new_len(full, (gssize)match_any(full, roles));

    take_name(name, full + name->len);
    if (name->len == 0)
        g_string_assign(name, full);
    return g_string_free(name, FALSE);
}

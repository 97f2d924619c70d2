#include "symbols/name_pattern.h"

#include "common/base/pattern.h"
#include "common/names/short_name.h"
#include "symbols/names.h"

#include <glib.h>

enum { IDENTIFIER_BYTES_MIN = 3 };

/* The demangler's own words. It copies every other word of a name from the symbol. */
static const char keywords[] =
    "_Accum _BitInt _Complex _Float128x _Float16 _Float32x _Float64x _Fract _Imaginary _Sat "
    "__float128 __int128 __vector abi alias alignof allocator anonymous arg auto basic_iostream "
    "basic_istream basic_ostream basic_string bfloat16_t bool char16_t char32_t char8_t "
    "char_traits class Class clone co_await const_cast construction covariant decimal128 decimal32 "
    "decimal64 decltype default delete double dynamic_cast false float for function guard half "
    "hidden initializer int java lambda literal long module namespace new noexcept non nullptr "
    "object operator parameter parm reference reinterpret_cast resource restrict return short "
    "sizeof static_cast std template temporary this throw thunk TLS transaction_safe true typeid "
    "typeinfo typename unnamed unsigned variable virtual void volatile vtable VTT wchar_t wrapper";

struct name_pattern {
    char *text;
    GPtrArray *identifiers;
    GPtrArray *numbers; /* As they end a literal: "7E" for the template argument 7. */
};

static void add_once(GPtrArray *list, char *word)
{
    if (g_ptr_array_find_with_equal_func(list, word, g_str_equal, NULL))
        g_free(word);
    else
        g_ptr_array_add(list, word);
}

/* The demangler makes up names such as "$T0", and numbers such as that of "{lambda()#2}". */
static void add_word(struct name_pattern *pattern, const char *start, size_t length)
{
    g_autofree char *word = g_strndup(start, length);
    size_t digits = strspn(word, G_CSET_DIGITS);

    if (digits == 0 && length >= IDENTIFIER_BYTES_MIN && !strchr(word, '$') &&
        !strstr(keywords, word))
        add_once(pattern->identifiers, g_steal_pointer(&word));
    else if (digits > 0 && start > pattern->text && strchr("< ", start[-1]) &&
             !pattern_has_wildcard(start + digits, 1))
        add_once(pattern->numbers, g_strdup_printf("%.*sE", (int)digits, word));
}

struct name_pattern *name_pattern_create(const char *text)
{
    struct name_pattern *pattern = g_new(struct name_pattern, 1);

    *pattern = (struct name_pattern){g_strdup(text), g_ptr_array_new_with_free_func(g_free),
                                     g_ptr_array_new_with_free_func(g_free)};
    for (const char *next = pattern->text; *next;) {
        size_t length = strspn(next, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_$");

        if (length > 0)
            add_word(pattern, next, length);
        next += MAX(length, 1);
    }
    return pattern;
}

void name_pattern_destroy(struct name_pattern *pattern)
{
    g_ptr_array_unref(pattern->identifiers);
    g_ptr_array_unref(pattern->numbers);
    g_free(pattern->text);
    g_free(pattern);
}

const char *name_pattern_text(const struct name_pattern *pattern)
{
    return pattern->text;
}

/* A number follows the letter of its type, or is the size of a pack, which the demangler counts. */
static bool has_number(const char *symbol, const char *number)
{
    for (const char *found = symbol; (found = strstr(found + 1, number));) {
        if (g_ascii_islower(found[-1]))
            return true;
    }
    return strstr(symbol, "sZ") || strstr(symbol, "sP");
}

bool name_pattern_may_match(const struct name_pattern *pattern, const char *symbol)
{
    /* Rust's older symbols look like those of C++, and have escapes that begin with '$'. */
    if (!dwell_is_cxx_symbol(symbol) || strchr(symbol, '$'))
        return true;
    for (guint i = 0; i < pattern->identifiers->len; i++) {
        if (!strstr(symbol, pattern->identifiers->pdata[i]))
            return false;
    }
    for (guint i = 0; i < pattern->numbers->len; i++) {
        if (!has_number(symbol, pattern->numbers->pdata[i]))
            return false;
    }
    return true;
}

bool name_pattern_matches(const struct name_pattern *pattern, const char *symbol)
{
    g_autofree char *name = name_pattern_may_match(pattern, symbol) ? name_full(symbol) : NULL;

    return name && pattern_matches(pattern->text, name);
}

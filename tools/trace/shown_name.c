#include "trace/shown_name.h"

#include "common/base/pattern.h"
#include "symbols/names.h"

#include <string.h>

/* A longer pattern is a full name, and searching it for each function would be slow. */
enum { SHOWN_BYTES_MAX = 1024, TAG_LIMIT = 1 << 20 };

char *shown_name_with_tag(const struct function *function, const char *name)
{
    return g_strdup_printf("%s #%05x", name, function->identity_hash % TAG_LIMIT);
}

size_t shown_name_length(const char *shown)
{
    const char *detail = g_strrstr(shown, g_str_has_suffix(shown, "]")   ? " ["
                                          : g_str_has_suffix(shown, ")") ? " ("
                                                                         : " #");

    return detail ? (size_t)(detail - shown) : strlen(shown);
}

static bool is_in_word(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

static bool has_word(const char *text, const char *word)
{
    size_t length = strlen(word);

    for (const char *found = text; length > 0 && (found = strstr(found, word)); found++) {
        if (!is_in_word(*word) ||
            ((found == text || !is_in_word(found[-1])) && !is_in_word(found[length])))
            return true;
    }
    return false;
}

/* `detail` has its leading space and its brackets. */
static bool has_detail(struct trace *trace, const struct function *function, const char *detail)
{
    if (detail[1] == '#') {
        g_autofree char *tag = shown_name_with_tag(function, "");

        return g_str_equal(tag, detail);
    }

    g_autofree char *list = g_strndup(detail + 2, strlen(detail) - 3);
    g_auto(GStrv) words = g_strsplit(list, " ", 0);
    g_autofree char *full_name = name_full(function->symbol);
    g_autofree char *facts = g_strjoin(" ", full_name, function->symbol, function->module_name,
                                       function_source(trace, function).file, NULL);

    for (char **word = words; *word; word++) {
        if (!has_word(facts, *word))
            return false;
    }
    return true;
}

bool shown_name_matches(struct trace *trace, const struct function *function, const char *shown)
{
    if (strnlen(shown, SHOWN_BYTES_MAX) == SHOWN_BYTES_MAX)
        return false;

    size_t length = shown_name_length(shown);

    if (!shown[length] && !strstr(shown, "..."))
        return false;

    g_autoptr(GString) pattern = g_string_new_len(shown, (gssize)length);
    g_autofree char *name = g_strconcat("::", function_name(trace, function), NULL);

    /* A table drops outer scopes first, and does not always say so. */
    g_string_prepend(pattern, "*::");
    g_string_replace(pattern, "...", "*", 0);
    return pattern_matches(pattern->str, name) &&
           (!shown[length] || has_detail(trace, function, shown + length));
}

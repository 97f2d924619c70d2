#include "symbols/gcc_name.h"

#include "common/names/mangling.h"
#include "common/names/short_name.h"
#include "symbols/names.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* Converts the demangler's spelling to GCC's. Frees `name`. */
static char *respell(char *name)
{
    GString *text = g_string_new(name);

    g_free(name);
    g_string_replace(text, "(anonymous namespace)", "{anonymous}", 0);
    g_string_replace(text, "operator\"\" ", "operator\"\"", 0);
    for (const char *tag; (tag = strstr(text->str, "[abi:"));)
        g_string_erase(text, tag - text->str, (gssize)MIN(strcspn(tag, "]") + 1, strlen(tag)));
    /* "{lambda(int)#1}" is "<lambda(int)>". */
    for (char *mark = text->str; (mark = strstr(mark, ")#"));) {
        mark++;
        g_string_erase(text, mark - text->str, (gssize)strcspn(mark, "}"));
        *mark = *mark ? '>' : '\0';
    }
    g_string_replace(text, "{lambda(", "<lambda(", 0);
    return g_string_free(text, FALSE);
}

static int nesting(char character)
{
    return (character == '<' || character == '(') - (character == '>' || character == ')');
}

/* Finds the function's own name, `tail`, in `full`: its last occurrence outside all brackets. */
static const char *find_own_name(const char *full, const char *tail)
{
    const char *found = NULL;
    size_t length = strlen(tail);
    int depth = 0;

    for (const char *text = full; *text; text++) {
        if (depth <= 0 && (text == full || text[-1] == ':') && strncmp(text, tail, length) == 0 &&
            strchr("(< ", text[length]))
            found = text;
        depth += nesting(*text);
    }
    return found;
}

/* What follows "operator " is usually a type, which GCC may spell differently. */
static void cut_after_operator(char *certain)
{
    char *word = strstr(certain, "operator ");

    if (!word)
        return;
    word += strlen("operator ");
    if (g_str_has_prefix(word, "new") || g_str_has_prefix(word, "delete") || !strcmp(word, "bool"))
        word += strcspn(word, "[<");
    *word = '\0';
}

struct gcc_name gcc_name_of(const char *symbol)
{
    g_autofree char *brief = respell(name_short(symbol));
    struct gcc_name name = {.whole = respell(name_with_arguments(symbol))};
    const char *tail = brief, *found;

    /* GCC's name lacks a Fortran procedure's module, and a friend's class. */
    if ((strstr(symbol, "_MOD_") && !dwell_is_cxx_symbol(symbol)) ||
        dwell_is_hidden_friend(symbol)) {
        const char *scope_end = g_strrstr(brief, "::");

        tail = scope_end ? scope_end + strlen("::") : brief;
        g_free(name.whole);
        name.whole = g_strdup(tail);
    }
    /* The short name has no template arguments, so the whole name may contain only its last
     * scopes. */
    while (!(found = find_own_name(name.whole, tail)) && (tail = strstr(tail, "::")))
        tail += strlen("::");
    if (!found)
        return name;

    const char *end = found + strlen(tail);

    if (found - name.whole >= 3 && g_str_has_prefix(found - 2, "::"))
        found -= found[-3] == '>' ? 3 : 2;
    name.certain = g_strndup(found, end + (*end == '<') - found);
    cut_after_operator(name.certain);
    return name;
}

void gcc_name_clear(struct gcc_name *name)
{
    g_free(name->whole);
    g_free(name->certain);
}

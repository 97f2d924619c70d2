#include "symbols/scoped_name.h"

#include "symbols/die.h"

#include <glib.h>
#include <string.h>

enum { SCOPES_MAX = 32, NESTED_FUNCTIONS_MAX = 4 };

static const char *read_text(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* The DIE that lies within the function's scopes. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;

    if (dwarf_attr(&die, DW_AT_abstract_origin, &attribute))
        dwarf_formref_die(&attribute, &die);
    if (dwarf_attr(&die, DW_AT_specification, &attribute))
        dwarf_formref_die(&attribute, &die);
    return die;
}

/* Replaces `scope` with its child that is `inner` or holds it. A DIE has no link to its parent. */
static bool descend(Dwarf_Die *scope, Dwarf_Die *inner)
{
    Dwarf_Die next;

    if (dwarf_child(scope, scope) != 0)
        return false;
    while (dwarf_siblingof(scope, &next) == 0 && dwarf_dieoffset(&next) <= dwarf_dieoffset(inner))
        *scope = next;
    return true;
}

/* The length without template arguments. An operator may have a '<' of its own, and a space then
 * follows it. */
static size_t plain_length(const char *name)
{
    size_t start = g_str_has_prefix(name, "operator<") ? strlen("operator") : 0;

    if (start > 0)
        return start + strspn(name + start, "<=>");
    return strcspn(name, "<");
}

static void add_part(GString *name, Dwarf_Die *die, bool *is_vague)
{
    const char *own = read_text(die, DW_AT_name);
    bool is_namespace = dwarf_tag(die) == DW_TAG_namespace;

    g_string_append(name, name->len > 0 ? "::" : "");
    if (own && plain_length(own) > 0)
        g_string_append_len(name, own, (gssize)plain_length(own));
    else
        g_string_append(name, is_namespace ? "(anonymous namespace)" : "{lambda}");
    *is_vague |= own ? own[plain_length(own)] != '\0' : !is_namespace;
}

static void add_name(GString *name, Dwarf_Die *function, int nesting, struct scoped_name *found)
{
    Dwarf_Die declaration = declaration_of(*function), scope;
    bool has_scopes = dwarf_diecu(&declaration, &scope, NULL, NULL) != NULL;

    for (int depth = 0; has_scopes && depth < SCOPES_MAX && descend(&scope, &declaration) &&
                        scope.addr != declaration.addr;
         depth++) {
        if (dwarf_tag(&scope) == DW_TAG_subprogram && nesting < NESTED_FUNCTIONS_MAX)
            add_name(g_string_truncate(name, 0), &scope, nesting + 1, found);
        else if (dwarf_tag(&scope) != DW_TAG_lexical_block)
            add_part(name, &scope, &found->is_vague);
        found->scope = scope;
    }
    add_part(name, function, &found->is_vague);
}

struct scoped_name scoped_name_find(Dwarf_Die *function)
{
    const char *symbol = read_text(function, DW_AT_linkage_name);
    const char *own = read_text(function, DW_AT_name);
    struct scoped_name found = {.scope = *function};

    symbol = symbol ? symbol : read_text(function, DW_AT_MIPS_linkage_name);
    if (symbol || (own && language_is_c(die_language(function)))) {
        found.symbol = g_strdup(symbol ? symbol : own);
    } else if (own) {
        GString *name = g_string_new(NULL);

        add_name(name, function, 0, &found);
        found.symbol = g_string_free(name, FALSE);
    } else {
        found.symbol = g_strdup("(unnamed)");
        found.is_vague = true;
    }
    return found;
}

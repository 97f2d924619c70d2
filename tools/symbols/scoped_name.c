#include "symbols/scoped_name.h"

#include "common/base/compare.h"
#include "symbols/die.h"
#include "symbols/sorted.h"

#include <glib.h>
#include <string.h>

enum { SCOPES_MAX = 32, NESTED_FUNCTIONS_MAX = 4 };

struct scopes {
    GHashTable *children; /* From the address of a DIE to an array of those of its children. */
};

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

struct scopes *scopes_create(void)
{
    struct scopes *scopes = g_new(struct scopes, 1);

    scopes->children = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return scopes;
}

void scopes_destroy(struct scopes *scopes)
{
    g_hash_table_unref(scopes->children);
    g_free(scopes);
}

static int compare_addresses(const void *a, const void *b)
{
    return COMPARE((uintptr_t) * (void *const *)a, (uintptr_t) * (void *const *)b);
}

/* Replaces `scope` with its child that is `inner` or holds it. A DIE has no link to its parent. */
static bool descend(struct scopes *scopes, Dwarf_Die *scope, Dwarf_Die *inner)
{
    GArray *children = g_hash_table_lookup(scopes->children, scope->addr);

    if (!children) {
        children = g_array_new(FALSE, FALSE, sizeof scope->addr);
        FOR_EACH_CHILD (child, scope)
            g_array_append_val(children, child.addr);
        g_hash_table_insert(scopes->children, scope->addr, children);
    }

    guint count = count_up_to(children, &inner->addr, compare_addresses);

    return count > 0 && dwarf_die_addr_die(dwarf_cu_getdwarf(scope->cu),
                                           g_array_index(children, void *, count - 1), scope);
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

static void add_name(struct scopes *scopes, GString *name, Dwarf_Die *function, int nesting,
                     struct scoped_name *found)
{
    Dwarf_Die declaration = declaration_of(*function), scope;
    bool has_scopes = dwarf_diecu(&declaration, &scope, NULL, NULL) != NULL;

    for (int depth = 0; has_scopes && depth < SCOPES_MAX && descend(scopes, &scope, &declaration) &&
                        scope.addr != declaration.addr;
         depth++) {
        if (dwarf_tag(&scope) == DW_TAG_subprogram && nesting < NESTED_FUNCTIONS_MAX)
            add_name(scopes, g_string_truncate(name, 0), &scope, nesting + 1, found);
        else if (dwarf_tag(&scope) != DW_TAG_lexical_block)
            add_part(name, &scope, &found->is_vague);
        found->scope = scope;
    }
    add_part(name, function, &found->is_vague);
}

struct scoped_name scoped_name_find(struct scopes *scopes, Dwarf_Die *function)
{
    const char *symbol = read_text(function, DW_AT_linkage_name);
    const char *own = read_text(function, DW_AT_name);
    struct scoped_name found = {.scope = *function};

    symbol = symbol ? symbol : read_text(function, DW_AT_MIPS_linkage_name);
    if (symbol || (own && language_is_c(die_language(function)))) {
        found.symbol = g_strdup(symbol ? symbol : own);
    } else if (own) {
        GString *name = g_string_new(NULL);

        add_name(scopes, name, function, 0, &found);
        found.symbol = g_string_free(name, FALSE);
    } else {
        found.symbol = g_strdup("(unnamed)");
        found.is_vague = true;
    }
    return found;
}

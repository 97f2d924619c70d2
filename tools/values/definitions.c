#include "values/definitions.h"

#include "symbols/die.h"
#include "symbols/scoped_name.h"

#include <glib.h>
#include <string.h>

struct definitions {
    Dwarf *dwarf;
    Dwarf_CU *last_indexed;
    bool is_all_indexed;
    GHashTable *by_name;      /* An array of Dwarf_Die for each DW_AT_name. */
    GHashTable *imported;     /* The partial units that have been indexed. */
    GHashTable *scoped_names; /* By the address of a DIE. */
    struct scopes *scopes;
};

struct definitions *definitions_create(Dwarf *dwarf)
{
    struct definitions *definitions = g_new0(struct definitions, 1);

    definitions->dwarf = dwarf;
    definitions->by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
    definitions->imported = g_hash_table_new(NULL, NULL);
    definitions->scoped_names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    definitions->scopes = scopes_create();
    return definitions;
}

void definitions_destroy(struct definitions *definitions)
{
    g_hash_table_unref(definitions->by_name);
    g_hash_table_unref(definitions->imported);
    g_hash_table_unref(definitions->scoped_names);
    scopes_destroy(definitions->scopes);
    g_free(definitions);
}

const char *definitions_scoped_name(struct definitions *definitions, Dwarf_Die *type)
{
    char *name = g_hash_table_lookup(definitions->scoped_names, type->addr);

    if (!name) {
        name = scoped_name_find(definitions->scopes, type).symbol;
        g_hash_table_insert(definitions->scoped_names, type->addr, name);
    }
    return name;
}

static void add_definition(struct definitions *definitions, Dwarf_Die *type)
{
    const char *name = die_name(type);
    GArray *namesakes = g_hash_table_lookup(definitions->by_name, name);

    if (!namesakes) {
        namesakes = g_array_new(FALSE, FALSE, sizeof *type);
        g_hash_table_insert(definitions->by_name, (char *)name, namesakes);
    }
    g_array_append_val(namesakes, *type);
}

static void index_scope(struct definitions *definitions, Dwarf_Die *scope, bool is_c, int depth)
{
    FOR_EACH_CHILD (child, scope) {
        Dwarf_Die inner = child;
        bool is_record = die_is_record(&child);
        bool is_new_import = dwarf_tag(&child) == DW_TAG_imported_unit &&
                             die_follow(&inner, DW_AT_import) &&
                             g_hash_table_add(definitions->imported, inner.addr);

        if (is_record && dwarf_hasattr(&child, DW_AT_byte_size) &&
            !dwarf_hasattr(&child, DW_AT_declaration))
            add_definition(definitions, &child);
        if (depth < DIE_DEPTH_MAX &&
            (is_new_import || (is_record && !is_c) || dwarf_tag(&child) == DW_TAG_namespace))
            index_scope(definitions, &inner, is_c, depth + 1);
    }
}

static bool index_next_unit(struct definitions *definitions)
{
    Dwarf_Die unit, split;
    uint8_t kind;

    definitions->is_all_indexed =
        definitions->is_all_indexed ||
        dwarf_get_units(definitions->dwarf, definitions->last_indexed, &definitions->last_indexed,
                        NULL, &kind, &unit, &split) != 0;
    if (definitions->is_all_indexed)
        return false;
    if (kind == DW_UT_skeleton && split.addr)
        unit = split;
    if (dwarf_tag(&unit) != DW_TAG_partial_unit)
        index_scope(definitions, &unit, language_is_c(dwarf_srclang(&unit)), 0);
    return true;
}

static bool are_alike(Dwarf_Die *a, Dwarf_Die *b)
{
    return dwarf_bytesize(a) == dwarf_bytesize(b) &&
           die_number(a, DW_AT_decl_line, 0) == die_number(b, DW_AT_decl_line, 0);
}

/* C++ allows one definition for each name, so the first will do. In C, each file may have its own.
 */
bool definitions_find(struct definitions *definitions, Dwarf_Die *type)
{
    const char *scoped_name = definitions_scoped_name(definitions, type);
    Dwarf_Die found = {0};
    guint tried = 0;

    if (!*die_name(type) || strstr(scoped_name, "(anonymous namespace)"))
        return false;
    do {
        GArray *namesakes = g_hash_table_lookup(definitions->by_name, die_name(type));

        for (; namesakes && tried < namesakes->len; tried++) {
            Dwarf_Die *namesake = &g_array_index(namesakes, Dwarf_Die, tried);

            if (found.addr && are_alike(&found, namesake))
                continue;
            if (!g_str_equal(definitions_scoped_name(definitions, namesake), scoped_name))
                continue;
            if (found.addr)
                return false;
            found = *namesake;
            if (language_is_cxx(die_language(&found))) {
                *type = found;
                return true;
            }
        }
    } while (index_next_unit(definitions));
    if (found.addr)
        *type = found;
    return found.addr != NULL;
}

#include "symbols/data_names.h"

#include "common/base/compare.h"
#include "symbols/debug_data.h"
#include "symbols/die.h"
#include "symbols/names.h"
#include "symbols/sorted.h"

struct data_names {
    struct image *image;
    GArray *symbols;
    GHashTable *types; /* From a variable's address to a Dwarf_Die. Made on first use. */
};

struct data_names *data_names_create(struct image *image)
{
    struct data_names *names = g_new0(struct data_names, 1);

    names->image = image;
    names->symbols = image_list_variables(image);
    return names;
}

void data_names_destroy(struct data_names *names)
{
    g_array_unref(names->symbols);
    g_clear_pointer(&names->types, g_hash_table_unref);
    g_free(names);
}

static bool read_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;

    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

static bool read_address(Dwarf_Die *variable, Dwarf_Addr *address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *ops;
    size_t count;

    if (dwarf_getlocation(dwarf_attr(variable, DW_AT_location, &location), &ops, &count) != 0 ||
        count != 1)
        return false;
    *address = ops->number;
    return ops->atom == DW_OP_addr ||
           (ops->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, ops, &indexed) == 0 &&
            dwarf_formaddr(&indexed, address) == 0);
}

static void add_types(GHashTable *types, Dwarf_Die *scope, int depth)
{
    Dwarf_Die type;
    Dwarf_Addr address;

    FOR_EACH_CHILD (die, scope) {
        int tag = dwarf_tag(&die);

        if (tag == DW_TAG_variable && read_address(&die, &address) && read_type(&die, &type))
            g_hash_table_insert(types, GSIZE_TO_POINTER(address), g_memdup2(&type, sizeof type));
        else if (depth < DIE_DEPTH_MAX &&
                 (tag == DW_TAG_namespace || tag == DW_TAG_subprogram ||
                  tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine))
            add_types(types, &die, depth + 1);
    }
}

static GHashTable *index_types(Dwarf *dwarf)
{
    GHashTable *types = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Dwarf_Die die;

    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        add_types(types, &die, 0);
    return types;
}

/* A place within an object of some type. */
struct place {
    Dwarf_Die type;
    uint64_t offset;
};

static uint64_t size_of(Dwarf_Die *type)
{
    Dwarf_Word bytes;

    return dwarf_aggregate_size(type, &bytes) == 0 ? bytes : 0;
}

/* Reserved names are those of the standard library's insides, as in std::array. */
static bool is_reserved(const char *name)
{
    return name[0] == '_' && (name[1] == '_' || g_ascii_isupper(name[1]));
}

static bool enter_member(struct place *place, uint64_t least_bytes, GString *name)
{
    Dwarf_Die type;

    FOR_EACH_CHILD (member, &place->type) {
        uint64_t start = die_number(&member, DW_AT_data_member_location, 0);
        const char *own = dwarf_diename(&member);

        if ((dwarf_tag(&member) != DW_TAG_member && dwarf_tag(&member) != DW_TAG_inheritance) ||
            dwarf_hasattr(&member, DW_AT_declaration) || start > place->offset ||
            !read_type(&member, &type) || place->offset - start + least_bytes > size_of(&type))
            continue;
        if (own && !is_reserved(own))
            g_string_append_printf(name, ".%s", own);
        *place = (struct place){type, place->offset - start};
        return true;
    }
    return false;
}

static bool enter_element(struct place *place, uint64_t least_bytes, GString *name)
{
    uint64_t stride = size_of(&place->type);
    Dwarf_Die element;

    if (!read_type(&place->type, &element) || size_of(&element) < least_bytes)
        return false;
    FOR_EACH_CHILD (range, &place->type) {
        uint64_t count =
            die_number(&range, DW_AT_count, die_number(&range, DW_AT_upper_bound, 0) + 1);

        if (count == 0 || (stride /= count) == 0)
            return false;
        g_string_append_printf(name, "[%" G_GUINT64_FORMAT "]", place->offset / stride);
        place->offset %= stride;
    }
    place->type = element;
    return true;
}

/* Adds the path to the innermost part that can hold the object, and returns the offset in that. */
static uint64_t add_path(GString *name, struct place place, uint64_t least_bytes)
{
    for (int depth = 0; depth < DIE_DEPTH_MAX; depth++) {
        if (!(dwarf_tag(&place.type) == DW_TAG_array_type ? enter_element : enter_member)(
                &place, least_bytes, name))
            break;
    }
    return place.offset;
}

static int compare_to_address(const void *symbol, const void *address)
{
    return COMPARE(((const struct symbol *)symbol)->address, *(const uint64_t *)address);
}

/* GCC numbers the static variables of C functions, as in "lock.0". */
static GString *name_symbol(const char *symbol)
{
    g_autofree char *demangled = name_with_arguments(symbol);
    GString *name = g_string_new(demangled);
    const char *dot = strrchr(name->str, '.');

    return dot && dot[1 + strspn(dot + 1, "0123456789")] == '\0'
               ? g_string_truncate(name, (gsize)(dot - name->str))
               : name;
}

char *data_names_find(struct data_names *names, uint64_t address, uint64_t least_bytes,
                      uint64_t most_bytes)
{
    guint count = count_up_to(names->symbols, &address, compare_to_address);
    const struct symbol *symbol =
        count > 0 ? &g_array_index(names->symbols, struct symbol, count - 1) : NULL;

    if (!symbol || address - symbol->address >= symbol->size)
        return NULL;

    struct debug_data *data = image_debug_data(names->image);
    GString *name = name_symbol(symbol->name);
    uint64_t offset = address - symbol->address;
    Dwarf *dwarf = debug_data_lock(data);
    const Dwarf_Die *type;

    if (!names->types)
        names->types = index_types(dwarf);
    type = g_hash_table_lookup(names->types, GSIZE_TO_POINTER(symbol->address));
    if (type)
        offset = add_path(name, (struct place){*type, offset}, least_bytes);
    debug_data_unlock(data);
    if (offset > 0 || (!type && symbol->size > most_bytes))
        g_string_append_printf(name, "+%" G_GUINT64_FORMAT, offset);
    return g_string_free(name, FALSE);
}

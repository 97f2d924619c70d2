#include "values/callers.h"

#include "symbols/die.h"
#include "values/result_register.h"

#include <elf.h>

enum { INSTRUCTIONS_FOLLOWED_MAX = 24, CALLS_FOLLOWED_MAX = 256 };

struct callers {
    struct image *image;
    const struct instruction_set *instructions;
    GArray *sections; /* struct code_section */
    /* For each function, an array of the addresses of the branches to it. */
    GHashTable *branches;
    /* By the addresses of their DIEs: the units that were searched, and what they call by name. */
    GHashTable *units, *callees;
};

struct callers *callers_create(struct image *image)
{
    struct callers *callers = g_new0(struct callers, 1);

    callers->image = image;
    callers->instructions =
        image_machine(image) == EM_X86_64 ? &x86_64_instructions : &aarch64_instructions;
    callers->sections = image_list_code(image);
    callers->units = g_hash_table_new(NULL, NULL);
    callers->callees = g_hash_table_new(NULL, NULL);
    return callers;
}

void callers_destroy(struct callers *callers)
{
    g_clear_pointer(&callers->branches, g_hash_table_unref);
    g_array_unref(callers->sections);
    g_hash_table_unref(callers->units);
    g_hash_table_unref(callers->callees);
    g_free(callers);
}

/* Every offset is tried, so a part of a longer instruction may pass for a branch. */
static void search_section(struct callers *callers, const struct code_section *section)
{
    const struct instruction_set *instructions = callers->instructions;
    int64_t distance;

    for (size_t offset = 0; offset < section->bytes; offset += instructions->alignment) {
        if (!instructions->find_branch(section->code + offset, section->bytes - offset, &distance))
            continue;

        uint64_t address = section->address + offset;
        GArray *branches = g_hash_table_lookup(callers->branches, (void *)(address + distance));

        if (branches)
            g_array_append_val(branches, address);
    }
}

static const GArray *find_branches(struct callers *callers, uint64_t function)
{
    if (!callers->branches) {
        g_autoptr(GArray) symbols = image_list_symbols(callers->image);

        callers->branches = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
        for (guint i = 0; i < symbols->len; i++)
            g_hash_table_insert(callers->branches,
                                (void *)g_array_index(symbols, struct symbol, i).address,
                                g_array_new(FALSE, FALSE, sizeof(uint64_t)));
        for (guint i = 0; i < callers->sections->len; i++)
            search_section(callers, &g_array_index(callers->sections, struct code_section, i));
    }
    return g_hash_table_lookup(callers->branches, (void *)function);
}

/* Returns whether the scope calls any function by name. */
static bool add_callees(GHashTable *callees, Dwarf_Die *scope, int depth)
{
    bool has_any = false;

    FOR_EACH_CHILD (child, scope) {
        Dwarf_Die callee = child;

        if (die_follow(&callee, dwarf_tag(&child) == DW_TAG_GNU_call_site ? DW_AT_abstract_origin
                                                                          : DW_AT_call_origin)) {
            g_hash_table_add(callees, die_origin(callee).addr);
            has_any = true;
        } else if (depth < DIE_DEPTH_MAX && !die_is_record(&child)) {
            has_any |= add_callees(callees, &child, depth + 1);
        }
    }
    return has_any;
}

/* A call from afar goes through a linker's stub, so only its call site shows it. In a large code
 * model, all calls go through registers, and no call site has a name. */
bool callers_exist(struct callers *callers, uint64_t function, Dwarf_Die *subprogram)
{
    Dwarf_Die unit;
    void *names_callees;

    if (find_branches(callers, function)->len > 0 || !dwarf_diecu(subprogram, &unit, NULL, NULL))
        return true;
    if (!g_hash_table_lookup_extended(callers->units, unit.addr, NULL, &names_callees)) {
        names_callees = GINT_TO_POINTER(add_callees(callers->callees, &unit, 0));
        g_hash_table_insert(callers->units, unit.addr, names_callees);
    }
    return !names_callees || g_hash_table_contains(callers->callees, die_origin(*subprogram).addr);
}

static struct effect find_effect(const struct callers *callers, uint64_t address, bool is_float)
{
    for (guint i = 0; i < callers->sections->len; i++) {
        const struct code_section *section =
            &g_array_index(callers->sections, struct code_section, i);
        uint64_t offset = address - section->address;

        if (offset < section->bytes)
            return callers->instructions->find_effect(section->code + offset,
                                                      section->bytes - offset, is_float);
    }
    return (struct effect){0};
}

/* Follows the code after a call, up to the first instruction that decides what becomes of the
 * result. */
static struct effect follow_result(const struct callers *callers, uint64_t address, uint64_t end,
                                   bool is_float)
{
    for (int i = 0; i < INSTRUCTIONS_FOLLOWED_MAX && address < end; i++) {
        struct effect effect = find_effect(callers, address, is_float);

        if (effect.reads || effect.writes || effect.flow != FLOW_ONWARD)
            return effect;
        address += effect.bytes;
    }
    return (struct effect){0};
}

bool callers_use_result(struct callers *callers, uint64_t function, bool is_float,
                        result_test *returns_result, void *data)
{
    const GArray *branches = find_branches(callers, function);

    for (guint i = 0; i < MIN(branches->len, CALLS_FOLLOWED_MAX); i++) {
        uint64_t address = g_array_index(branches, uint64_t, i);
        struct effect branch = find_effect(callers, address, is_float), use = {0};
        struct symbol caller;

        /* Two bytes often look like a jump by chance, but seldom a function's last two. */
        if (!image_find_symbol(callers->image, address, &caller) ||
            (branch.bytes <= 2 && address + branch.bytes != caller.address + caller.size))
            continue;
        if (branch.flow == FLOW_CALL)
            use = follow_result(callers, address + branch.bytes, caller.address + caller.size,
                                is_float);
        if (use.reads)
            return true;
        if ((branch.flow == FLOW_JUMP || use.flow == FLOW_RETURN) && caller.address != function &&
            returns_result(caller.address, data))
            return true;
    }
    return false;
}

bool callers_lose_result_register(struct callers *callers, const struct symbol *function,
                                  bool is_float)
{
    struct effect effect;

    for (uint64_t offset = 0; offset < function->size; offset += effect.bytes) {
        effect = find_effect(callers, function->address + offset, is_float);
        if (effect.writes || effect.bytes == 0)
            return effect.writes;
    }
    return false;
}

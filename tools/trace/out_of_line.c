#include "trace/out_of_line.h"

#include "common/names/short_name.h"
#include "symbols/call_lines.h"
#include "symbols/names.h"

#include <string.h>

static bool is_part(const char *symbol)
{
    return strstr(name_suffix(symbol), ".part.") || strstr(name_suffix(symbol), ".cold");
}

/* A constructor has several symbols with one full name. */
static bool is_same_symbol(const char *symbol, const char *linkage_name, bool is_constructor)
{
    g_autofree char *bare = name_without_suffix(symbol);
    g_autofree char *full = is_constructor ? name_full(bare) : NULL;
    g_autofree char *wanted = is_constructor ? name_full(linkage_name) : NULL;

    return is_constructor ? g_str_equal(full, wanted) : g_str_equal(bare, linkage_name);
}

/* Whether a short name is like "ns::list::list". Destructors are left to their aliases, since the
 * one that also deletes has the same full name. */
static bool names_constructor(const char *name)
{
    g_auto(GStrv) parts = g_strsplit(name, "::", -1);
    guint count = g_strv_length(parts);

    return count > 1 && g_str_equal(parts[count - 1], parts[count - 2]);
}

/* Static functions of different files can have the same symbol. */
static bool is_defined_alike(struct image *image, const struct symbol *symbol,
                             const struct source_function *inlined)
{
    struct source_line definition;

    return !inlined->definition.file ||
           (image_find_definition(image, symbol->address, &definition) &&
            definition.line == inlined->definition.line &&
            g_str_equal(definition.file, inlined->definition.file));
}

static uint64_t find_by_name(struct trace *trace, struct module *module,
                             const struct source_function *inlined)
{
    g_autofree char *name = name_short(inlined->symbol);
    const GArray *namesakes = module_find_namesakes(trace, module, inlined->symbol);
    bool is_mangled = dwell_is_cxx_symbol(inlined->symbol),
         is_constructor = names_constructor(name);
    uint64_t clone = 0;

    for (guint i = 0; namesakes && i < namesakes->len; i++) {
        const struct symbol *symbol = &g_array_index(namesakes, struct symbol, i);

        if (is_part(symbol->name) ||
            (is_mangled && !is_same_symbol(symbol->name, inlined->symbol, is_constructor)) ||
            !is_defined_alike(module_image(trace, module), symbol, inlined))
            continue;
        if (!*name_suffix(symbol->name))
            return symbol->address;
        clone = clone ? clone : symbol->address;
    }
    return clone;
}

uint64_t out_of_line_find(struct trace *trace, struct module *module,
                          const struct source_function *inlined)
{
    struct image *image = module_image(trace, module);
    uint64_t address = inlined->is_symbol_vague ? 0 : find_by_name(trace, module, inlined);
    struct symbol symbol;

    if (address)
        return address;
    address = image_find_out_of_line(image, inlined);
    return address && image_find_symbol(image, address, &symbol) &&
                   !strstr(name_suffix(symbol.name), ".part.")
               ? address
               : 0;
}

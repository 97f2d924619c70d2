#include "trace/resolve.h"

#include <string.h>

/* A cache key has a link-time address in this many bits, and the module above them. */
enum { ADDRESS_BITS = 40 };
enum source { FROM_EVENT, FROM_UNWINDING, FROM_SAMPLE, SOURCES };

static uint32_t intern_without_module(struct trace *trace, enum function_kind kind,
                                      const char *name)
{
    return function_intern(trace,
                           (struct function){.kind = kind, .symbol = name, .module_name = ""}, "");
}

/* A program that is not position independent uses its own PLT stub as the address of a library's
 * function. This finds the library that defines the function. */
static void follow_import(struct trace *trace, const struct process *process,
                          struct function *function)
{
    for (guint i = 0; i < process->mappings->len; i++) {
        struct module *module = g_array_index(process->mappings, struct mapping, i).module;
        uint64_t address;

        if (module != function->module && module_is_traced(module) &&
            module_find_symbol(trace, module, function->symbol, &address)) {
            function->module = module;
            function->module_name = module->name;
            function->address = address;
            return;
        }
    }
}

static uint32_t resolve_code(struct trace *trace, const struct process *process,
                             struct module *module, uint64_t address, bool is_unwound)
{
    struct image *image = module_image(trace, module);
    struct function function = {.kind = is_unwound ? FUNCTION_UNWOUND : FUNCTION_INSTRUMENTED,
                                .module_name = module->name,
                                .module = module,
                                .address = address};
    g_autofree char *place = NULL;
    struct source_line source;
    struct symbol symbol;

    function.has_symbol = image && image_find_symbol(image, address, &symbol);
    if (!function.has_symbol) {
        place = g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", module->name, address);
        function.symbol = place;
        return function_intern(trace, function, "");
    }
    function.symbol = symbol.name;
    function.address = symbol.address;
    if (symbol.is_libcall)
        function.kind = FUNCTION_LIBCALL;
    else if (symbol.is_import)
        follow_import(trace, process, &function);
    if (!symbol.is_ambiguous || symbol.is_libcall)
        return function_intern(trace, function, "");
    if (image_find_definition(image, symbol.address, &source))
        return function_intern(trace, function, source.file);
    place = g_strdup_printf("%" G_GINT64_MODIFIER "x", symbol.address);
    return function_intern(trace, function, place);
}

/* An address outside all modules is the number of a region, or code that has no file. */
static uint32_t resolve_unmapped(struct trace *trace, const struct process *process,
                                 uint64_t address)
{
    const GPtrArray *regions = process->regions;
    char name[32];

    if (address < regions->len && regions->pdata[address])
        return intern_without_module(trace, FUNCTION_REGION, regions->pdata[address]);
    if (address < DWELL_REGION_LIMIT)
        return intern_without_module(trace, FUNCTION_UNKNOWN, "(unknown)");
    g_snprintf(name, sizeof name, "0x%" G_GINT64_MODIFIER "x", address);
    return intern_without_module(trace, FUNCTION_INSTRUMENTED, name);
}

/* Samples give any address in a function, so all code without a symbol counts as one function. The
 * cold part of a function is no call of its own. */
static uint32_t resolve_sampled_code(struct trace *trace, const struct process *process,
                                     struct module *module, uint64_t address)
{
    struct image *image = module_image(trace, module);
    g_autofree char *name = NULL;
    struct symbol symbol;
    const char *cold;
    uint64_t start;

    if (!image || !image_find_symbol(image, address, &symbol) || symbol.is_import) {
        name = g_strdup_printf("(%s)", module->name);
        return function_intern(trace,
                               (struct function){.kind = FUNCTION_UNKNOWN,
                                                 .symbol = name,
                                                 .module_name = module->name,
                                                 .module = module},
                               "");
    }
    cold = strstr(symbol.name, ".cold");
    name = cold ? g_strndup(symbol.name, (gsize)(cold - symbol.name)) : NULL;
    if (name && !symbol.is_ambiguous && module_find_symbol(trace, module, name, &start))
        address = start;
    return resolve_code(trace, process, module, address, false);
}

static uint32_t resolve_mapped(struct trace *trace, GHashTable *known,
                               const struct process *process, struct code_address code,
                               enum source source)
{
    /* GLib hashes only the low half of a pointer, so the module is mixed into that half. */
    uint64_t key = ((uint64_t)code.module->index * SOURCES + source) << ADDRESS_BITS | code.address;
    bool has_key = code.address >> ADDRESS_BITS == 0;
    uint32_t id;

    key ^= key >> ADDRESS_BITS << 8;
    id = has_key ? GPOINTER_TO_UINT(g_hash_table_lookup(known, GSIZE_TO_POINTER(key))) : 0;
    if (id != 0)
        return id;
    id = source == FROM_SAMPLE
             ? resolve_sampled_code(trace, process, code.module, code.address)
             : resolve_code(trace, process, code.module, code.address, source == FROM_UNWINDING);
    if (has_key)
        g_hash_table_insert(known, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(id));
    return id;
}

uint32_t resolve_function(struct trace *trace, GHashTable *known, const struct process *process,
                          const struct dwell_origin *origin)
{
    struct code_address code = resolve_address(process, origin->address, origin->epoch);

    return code.module ? resolve_mapped(trace, known, process, code,
                                        origin->is_unwound ? FROM_UNWINDING : FROM_EVENT)
                       : resolve_unmapped(trace, process, origin->address);
}

uint32_t resolve_sampled(struct trace *trace, GHashTable *known, const struct process *process,
                         struct code_address code)
{
    return code.module ? resolve_mapped(trace, known, process, code, FROM_SAMPLE)
                       : intern_without_module(trace, FUNCTION_UNKNOWN, "(generated code)");
}

struct code_address resolve_address(const struct process *process, uint64_t address, uint32_t epoch)
{
    const struct mapping *mapping = process_find_mapping(process, address, epoch);

    return mapping ? (struct code_address){mapping->module, address - mapping->bias}
                   : (struct code_address){0};
}

uint32_t resolve_site(struct trace *trace, const struct process *process,
                      const struct dwell_origin *origin)
{
    return site_intern(trace, (struct site){resolve_address(process, origin->caller, origin->epoch),
                                            resolve_address(process, origin->hook, origin->epoch)});
}

#include "trace/resolve.h"

#include "symbols/call_lines.h"
#include "trace/out_of_line.h"

#include <string.h>

/* A cache key has a link-time address in this many bits, and the module above them. */
enum { ADDRESS_BITS = 40 };
enum source { FROM_EVENT, FROM_UNWINDING, FROM_SAMPLE, FROM_INLINING, SOURCES };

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
    else if (symbol.is_import && process)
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
static uint32_t resolve_sampled_code(struct trace *trace, struct module *module, uint64_t address)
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
    return resolve_code(trace, NULL, module, address, false);
}

/* Returns NULL if `number` is too large for a key. */
static void *cache_key(const struct module *module, enum source source, uint64_t number)
{
    uint64_t key = ((uint64_t)module->index * SOURCES + source) << ADDRESS_BITS | number;

    /* GLib hashes only the low half of a pointer, so the module is mixed into that half. */
    return number >> ADDRESS_BITS ? NULL : GSIZE_TO_POINTER(key ^ key >> ADDRESS_BITS << 8);
}

static uint32_t resolve_mapped(struct trace *trace, GHashTable *known,
                               const struct process *process, struct code_address code,
                               enum source source)
{
    void *key = cache_key(code.module, source, code.address);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));

    if (id != 0)
        return id;
    id = source == FROM_SAMPLE
             ? resolve_sampled_code(trace, code.module, code.address)
             : resolve_code(trace, process, code.module, code.address, source == FROM_UNWINDING);
    if (key)
        g_hash_table_insert(known, key, GUINT_TO_POINTER(id));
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

uint32_t resolve_sampled(struct trace *trace, GHashTable *known, struct code_address code)
{
    return code.module ? resolve_mapped(trace, known, NULL, code, FROM_SAMPLE)
                       : intern_without_module(trace, FUNCTION_UNKNOWN, "(generated code)");
}

static uint32_t intern_inlined(struct trace *trace, struct module *module,
                               const struct source_function *inlined)
{
    struct source_line definition = inlined->source;
    /* Overloads without a linkage name differ only in their lines. */
    g_autofree char *place = definition.file
                                 ? g_strdup_printf("%s:%d", definition.file, definition.line)
                                 : g_strdup_printf("%" G_GINT64_MODIFIER "x", inlined->offset);

    return function_intern(trace,
                           (struct function){.kind = FUNCTION_INSTRUMENTED,
                                             .symbol = inlined->symbol,
                                             .module_name = module->name,
                                             .module = module,
                                             .has_symbol = true,
                                             .inlined = inlined},
                           place);
}

static uint32_t resolve_source_function(struct trace *trace, GHashTable *known,
                                        struct module *module,
                                        const struct source_function *inlined)
{
    void *key = cache_key(module, FROM_INLINING, inlined->number);
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(known, key));
    uint64_t address;

    if (id != 0)
        return id;
    address = out_of_line_find(trace, module, inlined);
    id = address ? resolve_sampled_code(trace, module, address)
                 : intern_inlined(trace, module, inlined);
    g_hash_table_insert(known, key, GUINT_TO_POINTER(id));
    return id;
}

void resolve_inlined(struct trace *trace, GHashTable *known, struct code_address code,
                     GArray *frames)
{
    struct image *image = code.module ? module_image(trace, code.module) : NULL;
    struct code_source source = {0};
    struct code_frame frame = {resolve_sampled(trace, known, code), {0}};
    uint32_t outermost = frame.function;

    if (image && trace_function(trace, outermost)->kind == FUNCTION_INSTRUMENTED)
        source = image_find_source(image, code.address);
    g_array_set_size(frames, 0);
    frame.line = source.line;
    for (const struct inlining *copy = source.innermost; copy && copy->outer; copy = copy->outer) {
        /* GCC splits a function in two, and may then inline the one part in the other. */
        if (copy->function == copy->outer->function)
            continue;
        frame.function = resolve_source_function(trace, known, code.module, copy->function);
        g_array_prepend_val(frames, frame);
        frame.line = copy->call;
    }
    frame.function = outermost;
    g_array_prepend_val(frames, frame);
}

struct code_address resolve_address(const struct process *process, uint64_t address, uint32_t epoch)
{
    const struct mapping *mapping = process_find_mapping(process, address, epoch);

    return mapping ? (struct code_address){mapping->module, address - mapping->bias}
                   : (struct code_address){0};
}

uint32_t resolve_site(struct trace *trace, const struct process *process,
                      const struct dwell_origin *origin, uint32_t callee)
{
    uint64_t hook = origin->hook & DWELL_HOOK_ADDRESS_MASK;

    return site_intern(trace, (struct site){resolve_address(process, origin->caller, origin->epoch),
                                            resolve_address(process, hook, origin->epoch), callee,
                                            (origin->hook & DWELL_HOOK_TAIL_CALLED) != 0});
}

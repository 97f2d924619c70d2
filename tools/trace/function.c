#include "common/base/compare.h"
#include "symbols/names.h"
#include "trace/registry.h"

#include <string.h>

enum { PAGE_BITS = 10, PAGE_ITEMS = 1 << PAGE_BITS, PAGES = 1 << 15, ADDRESS_BITS = 40 };

/* An array whose items never move, so that they can be read while it grows. */
struct pages {
    void *pages[PAGES];
    guint count;
};

struct registry {
    GMutex lock;
    GStringChunk *strings;
    GHashTable *functions_by_identity, *sites_by_place, *groups_by_name;
    struct pages functions, sites;
};

static void *pages_at(const struct pages *pages, uint32_t index, size_t item_bytes)
{
    return (char *)pages->pages[index >> PAGE_BITS] + (index % PAGE_ITEMS) * item_bytes;
}

/* Returns NULL when it is full. */
static void *pages_append(struct pages *pages, const void *item, size_t item_bytes)
{
    guint index = pages->count;
    void *place;

    if (index == (guint)PAGES * PAGE_ITEMS)
        return NULL;
    if (index % PAGE_ITEMS == 0)
        pages->pages[index >> PAGE_BITS] = g_malloc(PAGE_ITEMS * item_bytes);
    place = memcpy(pages_at(pages, index, item_bytes), item, item_bytes);
    /* Publishes the item. Pairs with the read in trace_function_count(). */
    g_atomic_int_set(&pages->count, index + 1);
    return place;
}

static void pages_clear(struct pages *pages)
{
    for (guint i = 0; i < PAGES && pages->pages[i]; i++)
        g_free(pages->pages[i]);
}

/* A site is filed with its id behind it. */
struct filed_site {
    struct site site;
    uint32_t id;
};

static guint hash_site(const void *key)
{
    const struct site *site = key;

    return (guint)(site->caller.address * 0x9e3779b1U + site->hook.address);
}

static gboolean equal_sites(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct site)) == 0;
}

struct registry *registry_create(void)
{
    struct registry *registry = g_new0(struct registry, 1);
    struct function root = {
        .kind = FUNCTION_UNKNOWN, .symbol = "(all)", .name = "(all)", .module_name = ""};
    struct filed_site unknown = {0};

    registry->strings = g_string_chunk_new(1 << 16);
    registry->functions_by_identity = g_hash_table_new(g_str_hash, g_str_equal);
    registry->sites_by_place = g_hash_table_new(hash_site, equal_sites);
    registry->groups_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    pages_append(&registry->functions, &root, sizeof root);
    pages_append(&registry->sites, &unknown, sizeof unknown);
    return registry;
}

void registry_destroy(struct registry *registry)
{
    pages_clear(&registry->sites);
    pages_clear(&registry->functions);
    g_hash_table_unref(registry->groups_by_name);
    g_hash_table_unref(registry->sites_by_place);
    g_hash_table_unref(registry->functions_by_identity);
    g_string_chunk_free(registry->strings);
    g_free(registry);
}

uint32_t trace_function_count(const struct trace *trace)
{
    return (uint32_t)g_atomic_int_get(&trace->registry->functions.count);
}

const struct function *trace_function(const struct trace *trace, uint32_t id)
{
    return pages_at(&trace->registry->functions, id, sizeof(struct function));
}

const struct site *trace_site(const struct trace *trace, uint32_t id)
{
    return pages_at(&trace->registry->sites, id, sizeof(struct filed_site));
}

/* `distinction` tells apart functions of one symbol in one module. */
static uint32_t file_function(struct trace *trace, struct function function,
                              const char *distinction)
{
    struct registry *registry = trace->registry;
    const char kind[] = {(char)('0' + function.kind), '\0'};
    g_autofree char *identity =
        g_strconcat(kind, function.module_name, "/", distinction, "\n", function.symbol, NULL);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&registry->lock);
    void *found = g_hash_table_lookup(registry->functions_by_identity, identity);
    char *kept;

    if (found)
        return GPOINTER_TO_UINT(found);
    kept = g_string_chunk_insert(registry->strings, identity);
    function.id = registry->functions.count;
    function.symbol = kept + strlen(kept) - strlen(function.symbol);
    if (!function.has_symbol && !function.name)
        function.name = function.symbol;
    if (!pages_append(&registry->functions, &function, sizeof function)) {
        trace_add_problem(trace, "the trace has more than %u functions", function.id);
        return FUNCTION_ROOT;
    }
    g_hash_table_insert(registry->functions_by_identity, kept, GUINT_TO_POINTER(function.id));
    return function.id;
}

static uint32_t file_nameless(struct trace *trace, enum function_kind kind, const char *name)
{
    return file_function(trace, (struct function){.kind = kind, .symbol = name, .module_name = ""},
                         "");
}

/* A program that is not position independent passes its own stub for a library's function. */
static void follow_import(struct trace *trace, const struct process *process,
                          struct function *function)
{
    for (guint i = 0; i < process->mappings->len; i++) {
        struct module *module = g_array_index(process->mappings, struct mapping, i).module;
        uint64_t address;

        if (module != function->module && module->is_instrumented &&
            module_find_symbol(trace, module, function->symbol, &address)) {
            function->module = module;
            function->module_name = module->name;
            function->address = address;
            return;
        }
    }
}

static uint32_t file_code(struct trace *trace, const struct process *process, struct module *module,
                          uint64_t address, bool is_unwound)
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
        return file_function(trace, function, "");
    }
    function.symbol = symbol.name;
    function.address = symbol.address;
    if (symbol.is_libcall)
        function.kind = FUNCTION_LIBCALL;
    else if (symbol.is_import)
        follow_import(trace, process, &function);
    if (!symbol.is_ambiguous || symbol.is_libcall)
        return file_function(trace, function, "");
    if (image_find_definition(image, symbol.address, &source))
        return file_function(trace, function, source.file);
    place = g_strdup_printf("%" G_GINT64_MODIFIER "x", symbol.address);
    return file_function(trace, function, place);
}

static uint32_t file_unmapped(struct trace *trace, const struct process *process, uint64_t address)
{
    const GPtrArray *regions = process->regions;
    char name[32];

    if (address < regions->len && regions->pdata[address])
        return file_nameless(trace, FUNCTION_REGION, regions->pdata[address]);
    if (address < DWELL_REGION_LIMIT)
        return file_nameless(trace, FUNCTION_UNKNOWN, "(unknown)");
    g_snprintf(name, sizeof name, "0x%" G_GINT64_MODIFIER "x", address);
    return file_nameless(trace, FUNCTION_INSTRUMENTED, name);
}

uint32_t registry_find_function(struct trace *trace, GHashTable *known,
                                const struct process *process, const struct dwell_origin *origin)
{
    const struct mapping *mapping = process_find_mapping(process, origin->address, origin->epoch);
    uint64_t address, key;
    uint32_t id;

    if (!mapping)
        return file_unmapped(trace, process, origin->address);
    address = origin->address - mapping->bias;
    if (address >> ADDRESS_BITS)
        return file_code(trace, process, mapping->module, address, origin->is_unwound);
    /* GLib hashes only the low half of a pointer. */
    key = ((uint64_t)mapping->module->index << 1 | origin->is_unwound) << ADDRESS_BITS | address;
    key ^= key >> ADDRESS_BITS << 8;
    id = GPOINTER_TO_UINT(g_hash_table_lookup(known, GSIZE_TO_POINTER(key)));
    if (id == 0) {
        id = file_code(trace, process, mapping->module, address, origin->is_unwound);
        g_hash_table_insert(known, GSIZE_TO_POINTER(key), GUINT_TO_POINTER(id));
    }
    return id;
}

uint32_t registry_find_inherited(struct trace *trace, uint32_t id)
{
    const struct function *original = trace_function(trace, id);
    g_autofree char *name = g_strconcat(function_name(trace, original), " (in child)", NULL);
    g_autofree char *distinction = g_strdup_printf("inherited %u", id);
    struct function copy = {.kind = original->kind,
                            .symbol = original->symbol,
                            .module_name = original->module_name,
                            .module = original->module,
                            .address = original->address,
                            .has_symbol = original->has_symbol};

    g_mutex_lock(&trace->registry->lock);
    copy.name = g_string_chunk_insert_const(trace->registry->strings, name);
    g_mutex_unlock(&trace->registry->lock);
    return file_function(trace, copy, distinction);
}

static struct code_address locate(const struct process *process, uint64_t address, uint32_t epoch)
{
    const struct mapping *mapping = process_find_mapping(process, address, epoch);

    return mapping ? (struct code_address){mapping->module, address - mapping->bias}
                   : (struct code_address){0};
}

uint32_t registry_find_site(struct trace *trace, const struct process *process,
                            const struct dwell_origin *origin)
{
    struct registry *registry = trace->registry;
    struct filed_site wanted = {{locate(process, origin->caller, origin->epoch),
                                 locate(process, origin->hook, origin->epoch)},
                                0};
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&registry->lock);
    struct filed_site *filed = g_hash_table_lookup(registry->sites_by_place, &wanted);

    wanted.id = registry->sites.count;
    if (!filed && (filed = pages_append(&registry->sites, &wanted, sizeof wanted)))
        g_hash_table_add(registry->sites_by_place, filed);
    return filed ? filed->id : 0;
}

uint32_t registry_find_group(struct trace *trace, const char *name, uint32_t function)
{
    struct registry *registry = trace->registry;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&registry->lock);
    void *found = g_hash_table_lookup(registry->groups_by_name, name);

    if (found)
        return GPOINTER_TO_UINT(found);
    g_hash_table_insert(registry->groups_by_name, g_string_chunk_insert(registry->strings, name),
                        GUINT_TO_POINTER(function));
    return function;
}

const char *function_name(struct trace *trace, const struct function *function)
{
    struct function *filed = (struct function *)function;
    const char *name = g_atomic_pointer_get(&filed->name);
    g_autofree char *found = name ? NULL : name_short(function->symbol);

    if (name)
        return name;
    g_mutex_lock(&trace->registry->lock);
    /* Pairs with the read above. */
    if (!filed->name)
        g_atomic_pointer_set(&filed->name, g_string_chunk_insert(trace->registry->strings, found));
    g_mutex_unlock(&trace->registry->lock);
    return filed->name;
}

struct source_line function_source(struct trace *trace, const struct function *function)
{
    struct function *filed = (struct function *)function;
    struct image *image;

    if (!function->module || function->kind == FUNCTION_LIBCALL)
        return (struct source_line){0};
    image = module_image(trace, function->module);
    g_mutex_lock(&function->module->lock);
    if (!filed->source_was_sought &&
        !(image && image_find_definition(image, function->address, &filed->source)))
        filed->source = (struct source_line){0};
    filed->source_was_sought = true;
    g_mutex_unlock(&function->module->lock);
    return filed->source;
}

int function_compare(struct trace *trace, const struct function *a, const struct function *b)
{
    int order = a == b ? 0 : strcmp(function_name(trace, a), function_name(trace, b));

    if (order == 0)
        order = strcmp(a->module_name, b->module_name);
    if (order == 0)
        order = strcmp(a->symbol, b->symbol);
    if (order == 0 && a != b)
        order = g_strcmp0(function_source(trace, a).file, function_source(trace, b).file);
    if (order == 0)
        order = (int)a->kind - (int)b->kind;
    return order ? order : COMPARE(a->address, b->address);
}

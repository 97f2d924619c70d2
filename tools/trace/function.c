#include "trace/function.h"

#include "common/base/compare.h"
#include "symbols/inlining.h"
#include "symbols/name_pattern.h"
#include "symbols/names.h"

#include <string.h>

enum { PAGE_BITS = 10, PAGE_ITEMS = 1 << PAGE_BITS, PAGES = 1 << 15 };

/* An array whose items never move, so that they can be read while it grows. */
struct pages {
    void *pages[PAGES];
    guint count;
};

struct function_store {
    GMutex lock; /* For adding. Stored functions and sites are read without it. */
    GStringChunk *strings;
    GHashTable *functions_by_identity, *sites_by_place, *groups_by_name;
    GPtrArray *name_patterns;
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

/* A stored site. The site comes first, so that this is its own hash key. */
struct stored_site {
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

struct function_store *function_store_create(void)
{
    struct function_store *store = g_new0(struct function_store, 1);
    struct function root = {
        .kind = FUNCTION_UNKNOWN, .symbol = "(all)", .name = "(all)", .module_name = ""};
    struct stored_site unknown = {0};

    store->strings = g_string_chunk_new(1 << 16);
    store->functions_by_identity = g_hash_table_new(g_str_hash, g_str_equal);
    store->sites_by_place = g_hash_table_new(hash_site, equal_sites);
    store->groups_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    store->name_patterns = g_ptr_array_new_with_free_func((GDestroyNotify)name_pattern_destroy);
    pages_append(&store->functions, &root, sizeof root);
    pages_append(&store->sites, &unknown, sizeof unknown);
    return store;
}

void function_store_destroy(struct function_store *store)
{
    pages_clear(&store->sites);
    pages_clear(&store->functions);
    g_ptr_array_unref(store->name_patterns);
    g_hash_table_unref(store->groups_by_name);
    g_hash_table_unref(store->sites_by_place);
    g_hash_table_unref(store->functions_by_identity);
    g_string_chunk_free(store->strings);
    g_free(store);
}

uint32_t trace_function_count(const struct trace *trace)
{
    return (uint32_t)g_atomic_int_get(&trace->function_store->functions.count);
}

const struct function *trace_function(const struct trace *trace, uint32_t id)
{
    return pages_at(&trace->function_store->functions, id, sizeof(struct function));
}

const struct site *trace_site(const struct trace *trace, uint32_t id)
{
    return pages_at(&trace->function_store->sites, id, sizeof(struct stored_site));
}

uint32_t function_intern(struct trace *trace, struct function function, const char *distinction)
{
    struct function_store *store = trace->function_store;
    const char kind[] = {(char)('0' + function.kind), '\0'};
    g_autofree char *identity =
        g_strconcat(kind, function.module_name, "/", distinction, "\n", function.symbol, NULL);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&store->lock);
    void *found = g_hash_table_lookup(store->functions_by_identity, identity);
    char *stored;

    if (found)
        return GPOINTER_TO_UINT(found);
    stored = g_string_chunk_insert(store->strings, identity);
    function.id = store->functions.count;
    function.identity_hash = g_str_hash(identity);
    function.symbol = stored + strlen(stored) - strlen(function.symbol);
    if (!function.has_symbol && !function.name)
        function.name = function.symbol;
    if (!pages_append(&store->functions, &function, sizeof function)) {
        trace_add_problem(trace, "the trace has more than %u functions", function.id);
        return FUNCTION_ROOT;
    }
    g_hash_table_insert(store->functions_by_identity, stored, GUINT_TO_POINTER(function.id));
    return function.id;
}

uint32_t function_intern_inherited(struct trace *trace, uint32_t id)
{
    const struct function *original = trace_function(trace, id);
    g_autofree char *name = g_strconcat(function_name(trace, original), " (in child)", NULL);
    g_autofree char *distinction = g_strdup_printf("inherited %u", id);
    struct function copy = {.kind = original->kind,
                            .symbol = original->symbol,
                            .module_name = original->module_name,
                            .module = original->module,
                            .address = original->address,
                            .has_symbol = original->has_symbol,
                            .is_inherited = true};

    g_mutex_lock(&trace->function_store->lock);
    copy.name = g_string_chunk_insert_const(trace->function_store->strings, name);
    g_mutex_unlock(&trace->function_store->lock);
    return function_intern(trace, copy, distinction);
}

/* A command has few patterns, and comparing a long one is far quicker than hashing it. */
const struct name_pattern *name_pattern_intern(struct trace *trace, const char *text)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&trace->function_store->lock);
    GPtrArray *patterns = trace->function_store->name_patterns;

    for (guint i = 0; i < patterns->len; i++) {
        if (strcmp(name_pattern_text(patterns->pdata[i]), text) == 0)
            return patterns->pdata[i];
    }
    g_ptr_array_add(patterns, name_pattern_create(text));
    return patterns->pdata[patterns->len - 1];
}

uint32_t site_intern(struct trace *trace, struct site site)
{
    struct function_store *store = trace->function_store;
    struct stored_site wanted = {site, 0};
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&store->lock);
    struct stored_site *stored = g_hash_table_lookup(store->sites_by_place, &wanted);

    wanted.id = store->sites.count;
    if (!stored && (stored = pages_append(&store->sites, &wanted, sizeof wanted)))
        g_hash_table_add(store->sites_by_place, stored);
    return stored ? stored->id : 0;
}

uint32_t group_intern(struct trace *trace, const char *name, uint32_t function)
{
    struct function_store *store = trace->function_store;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&store->lock);
    void *found = g_hash_table_lookup(store->groups_by_name, name);

    if (found)
        return GPOINTER_TO_UINT(found);
    g_hash_table_insert(store->groups_by_name, g_string_chunk_insert(store->strings, name),
                        GUINT_TO_POINTER(function));
    return function;
}

bool function_is_part(const struct function *function)
{
    return function->module && function->module->is_patched && function->has_symbol &&
           strstr(name_suffix(function->symbol), ".part.");
}

bool function_can_be_timed(const struct function *function)
{
    const struct module *module = function->module;

    for (guint i = 0; module && i < module->patch_outcomes->len; i++) {
        struct patch_outcome outcome =
            g_array_index(module->patch_outcomes, struct patch_outcome, i);

        if (outcome.patched > 0 && outcome.reason != DWELL_PATCH_NONE)
            return false;
    }
    return !module ||
           !g_hash_table_contains(module->patch_exceptions, GSIZE_TO_POINTER(function->address));
}

static char *find_name(const struct function *function)
{
    bool is_internal = g_str_has_prefix(function->symbol, GLIBC_INTERNAL_PREFIX);
    g_autofree char *name =
        name_short(function->symbol + (is_internal ? strlen(GLIBC_INTERNAL_PREFIX) : 0));

    return function_is_part(function) ? g_strconcat(name, name_suffix(function->symbol), NULL)
                                      : g_steal_pointer(&name);
}

const char *function_name(struct trace *trace, const struct function *function)
{
    struct function *stored = (struct function *)function;
    const char *name = g_atomic_pointer_get(&stored->name);
    g_autofree char *found = name ? NULL : find_name(function);

    if (name)
        return name;
    g_mutex_lock(&trace->function_store->lock);
    /* Publishes the string. Pairs with the g_atomic_pointer_get() above. */
    if (!stored->name)
        g_atomic_pointer_set(&stored->name,
                             g_string_chunk_insert(trace->function_store->strings, found));
    g_mutex_unlock(&trace->function_store->lock);
    return stored->name;
}

struct source_line function_source(struct trace *trace, const struct function *function)
{
    struct function *stored = (struct function *)function;
    struct image *image;

    if (function->inlined)
        return function->inlined->source;
    if (!function->module || function->kind == FUNCTION_LIBCALL)
        return (struct source_line){0};
    image = module_image(trace, function->module);
    g_mutex_lock(&function->module->lock);
    if (!stored->source_was_sought &&
        !(image && image_find_definition(image, function->address, &stored->source)))
        stored->source = (struct source_line){0};
    stored->source_was_sought = true;
    g_mutex_unlock(&function->module->lock);
    return stored->source;
}

bool functions_share_code(const struct trace *trace, uint32_t a, uint32_t b)
{
    const struct function *left = trace_function(trace, a), *right = trace_function(trace, b);

    return g_str_equal(left->symbol, right->symbol) &&
           g_str_equal(left->module_name, right->module_name);
}

bool functions_are_namesakes(struct trace *trace, uint32_t a, uint32_t b)
{
    return a == b || g_str_equal(function_name(trace, trace_function(trace, a)),
                                 function_name(trace, trace_function(trace, b)));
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
    if (order == 0 && a->inlined && b->inlined)
        order = COMPARE(a->inlined->source.line, b->inlined->source.line);
    if (order == 0)
        order = (int)a->kind - (int)b->kind;
    return order ? order : COMPARE(a->address, b->address);
}

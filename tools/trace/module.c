#include "trace/module.h"

#include "common/base/text.h"
#include "common/names/short_name.h"
#include "symbols/names.h"
#include "trace/image_file.h"

#include <string.h>

struct module *module_intern(struct trace *trace, const struct dwell_module *record,
                             const char *path)
{
    const char *name = text_file_name(path);
    g_autofree char *identity = g_strconcat(record->key, "/", name, NULL);
    struct module *module = g_hash_table_lookup(trace->modules_by_identity, identity);

    if (!module) {
        GPtrArray *image_paths = g_hash_table_lookup(trace->image_paths, record->key);

        module = g_new0(struct module, 1);
        module->index = trace->modules->len;
        module->key = g_string_chunk_insert(trace->strings, record->key);
        module->path = g_string_chunk_insert(trace->strings, path);
        module->name = module->file_name = module->path + (name - path);
        module->image_paths = image_paths ? g_ptr_array_ref(image_paths) : g_ptr_array_new();
        module->patch_outcomes = g_array_new(FALSE, FALSE, sizeof(struct patch_outcome));
        module->patch_exceptions = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(trace->modules_by_identity, g_steal_pointer(&identity), module);
        g_ptr_array_add(trace->modules, module);
    }
    module->is_main |= (record->flags & DWELL_MODULE_MAIN) != 0;
    module->is_instrumented |= record->flags & DWELL_MODULE_INSTRUMENTED && !module->is_patched;
    return module;
}

void module_add_patch_outcome(struct module *module, struct patch_outcome outcome)
{
    GArray *outcomes = module->patch_outcomes;

    module->is_patched |= outcome.patched > 0;
    module->is_instrumented &= !module->is_patched;
    for (guint i = 0; i < outcomes->len; i++) {
        if (!memcmp(&g_array_index(outcomes, struct patch_outcome, i), &outcome, sizeof outcome))
            return;
    }
    g_array_append_val(outcomes, outcome);
}

void module_destroy(void *data)
{
    struct module *module = data;

    g_clear_pointer(&module->namesakes, g_hash_table_unref);
    g_clear_pointer(&module->addresses, g_hash_table_unref);
    g_clear_pointer(&module->image, image_close);
    g_ptr_array_unref(module->image_paths);
    g_array_unref(module->patch_outcomes);
    g_hash_table_unref(module->patch_exceptions);
    g_free(module);
}

/* Adds the names that stand for more than one file within the run. */
static void find_shared_names(const struct run *run, GHashTable *shared)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < run->processes->len; i++) {
        const GArray *mappings = ((struct process *)run->processes->pdata[i])->mappings;

        for (guint j = 0; j < mappings->len; j++) {
            const struct module *module = g_array_index(mappings, struct mapping, j).module;
            const char *other = g_hash_table_lookup(paths, module->name);

            if (other && strcmp(other, module->path) != 0)
                g_hash_table_add(shared, module->name);
            g_hash_table_insert(paths, module->name, module->path);
        }
    }
}

/* Puts one more directory before each name that is shared. Returns whether any grew. */
static bool lengthen_names(struct trace *trace)
{
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    bool has_grown = false;

    for (guint i = 0; i < trace->runs->len; i++)
        find_shared_names(trace->runs->pdata[i], shared);
    for (guint i = 0; i < trace->modules->len; i++) {
        struct module *module = trace->modules->pdata[i];

        if (module->name == module->path || !g_hash_table_contains(shared, module->name))
            continue;
        for (module->name--; module->name > module->path && module->name[-1] != '/';)
            module->name--;
        has_grown = true;
    }
    return has_grown;
}

/* Two files of the same name are different modules if one run uses both, and get longer names.
 * Otherwise they count as builds of one module, which may have moved between runs. */
void modules_assign_names(struct trace *trace)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    while (lengthen_names(trace))
        continue;
    for (guint i = 0; i < trace->modules->len; i++) {
        struct module *module = trace->modules->pdata[i];

        if (module_is_traced(module) && !g_hash_table_add(names, module->name))
            trace_add_warning(trace, "this trace mixes different builds of %s", module->name);
    }
}

/* Opens the module's own file, if it is still the same build. The trace may lack the image: a
 * process can die before it has saved an uninstrumented module that provided an inline function. */
static struct image *open_original(const struct module *module)
{
    g_autoptr(Image) image = g_file_test(module->path, G_FILE_TEST_IS_REGULAR)
                                 ? image_open(module->path, module->path, NULL)
                                 : NULL;
    const char *build_id = image ? image_build_id(image) : NULL;

    return build_id && g_str_has_prefix(build_id, module->key) ? g_steal_pointer(&image) : NULL;
}

static struct image *open_image(struct trace *trace, const struct module *module)
{
    struct image *image = NULL;

    for (guint i = 0; i < module->image_paths->len && !image; i++) {
        const char *path = module->image_paths->pdata[i];

        if (image_file_is_whole(path))
            image = image_open(path, module->path, NULL);
        if (!image)
            trace_add_problem(trace, "%s, which holds the names of %s, is damaged", path,
                              module->name);
    }
    if (!image)
        image = open_original(module);
    if (!image && module_is_traced(module))
        trace_add_problem(trace, "the names of %s are missing, and %s is gone or was rebuilt",
                          module->name, module->path);
    return image;
}

struct image *module_image(struct trace *trace, struct module *module)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&module->lock);

    if (!module->image_was_sought)
        module->image = open_image(trace, module);
    module->image_was_sought = true;
    return module->image;
}

bool module_find_symbol(struct trace *trace, struct module *module, const char *name,
                        uint64_t *address)
{
    struct image *image = module_image(trace, module);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&module->lock);

    if (image && !module->addresses) {
        g_autoptr(GArray) symbols = image_list_symbols(image);

        module->addresses = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint i = 0; i < symbols->len; i++) {
            const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

            g_hash_table_insert(module->addresses, (char *)symbol->name,
                                GSIZE_TO_POINTER(symbol->address));
        }
    }
    *address = image ? GPOINTER_TO_SIZE(g_hash_table_lookup(module->addresses, name)) : 0;
    return *address != 0;
}

/* The symbols of one constructor differ in a digit, as "C1" and "C2" do. A template can have
 * thousands of instances with one short name, so that is no key for a mangled symbol. */
static char *find_namesake_key(const char *symbol, bool is_mangled)
{
    char *key = is_mangled ? name_without_suffix(symbol) : name_short(symbol);

    for (char *next = key; is_mangled && (next = strchr(next, 'C'));) {
        next += next[1] == 'I' ? 2 : 1;
        if (g_ascii_isdigit(*next))
            *next = '0';
    }
    return key;
}

static void add_namesake(GHashTable *namesakes, const struct symbol *symbol, bool is_mangled)
{
    g_autofree char *key = find_namesake_key(symbol->name, is_mangled);
    GArray *list = g_hash_table_lookup(namesakes, key);

    if (!list) {
        list = g_array_new(FALSE, FALSE, sizeof *symbol);
        g_hash_table_insert(namesakes, g_steal_pointer(&key), list);
    }
    g_array_append_vals(list, symbol, 1);
}

static GHashTable *index_namesakes(struct image *image)
{
    GHashTable *namesakes =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) symbols = image_list_symbols(image);

    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

        add_namesake(namesakes, symbol, false);
        if (dwell_is_cxx_symbol(symbol->name))
            add_namesake(namesakes, symbol, true);
    }
    return namesakes;
}

const GArray *module_find_namesakes(struct trace *trace, struct module *module, const char *symbol)
{
    struct image *image = module_image(trace, module);
    g_autofree char *key = find_namesake_key(symbol, dwell_is_cxx_symbol(symbol));
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&module->lock);

    if (image && !module->namesakes)
        module->namesakes = index_namesakes(image);
    return image ? g_hash_table_lookup(module->namesakes, key) : NULL;
}

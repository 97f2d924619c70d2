#include "analysis/order/link_names.h"

#include "symbols/names.h"

#include <string.h>

struct link_names {
    struct trace *trace;
    struct image *binary;
    GPtrArray *targets;  /* Owns every struct link_target. */
    GHashTable *by_name; /* From a name without its suffix to the binary's targets. */
    GHashTable *by_function;
    GMutex lock;
};

static void free_target(void *data)
{
    struct link_target *target = data;

    g_ptr_array_unref(target->symbols);
    g_free(target);
}

static struct link_target *add_target(struct link_names *names)
{
    struct link_target *target = g_new0(struct link_target, 1);

    target->symbols = g_ptr_array_new();
    g_ptr_array_add(names->targets, target);
    return target;
}

static void index_target(struct link_names *names, const char *symbol, struct link_target *target)
{
    g_autofree char *name = name_without_suffix(symbol);
    GPtrArray *targets = g_hash_table_lookup(names->by_name, name);

    if (!targets) {
        targets = g_ptr_array_new();
        g_hash_table_insert(names->by_name, g_steal_pointer(&name), targets);
    }
    g_ptr_array_add(targets, target);
}

static void index_binary(struct link_names *names, const GArray *symbols)
{
    g_autoptr(GHashTable) split = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const struct symbol *symbol = (const void *)symbols->data, *end = symbol + symbols->len;
    struct link_target *target = NULL;
    uint64_t address = 0;

    for (const struct symbol *part = symbol; part < end; part++) {
        const char *cold = strstr(part->name, ".cold");

        if (cold)
            g_hash_table_add(split, g_strndup(part->name, cold - part->name));
    }
    for (; symbol < end; symbol++) {
        if (strstr(symbol->name, ".cold"))
            continue;
        if (!target || symbol->address != address)
            target = add_target(names);
        address = symbol->address;
        target->has_cold_part |= g_hash_table_contains(split, symbol->name);
        g_ptr_array_add(target->symbols, (char *)symbol->name);
        index_target(names, symbol->name, target);
    }
}

struct link_names *link_names_create(struct trace *trace, const char *binary, GError **error)
{
    g_autoptr(LinkNames) names = g_new0(struct link_names, 1);

    names->trace = trace;
    names->targets = g_ptr_array_new_with_free_func(free_target);
    names->by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    names->by_function = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_mutex_init(&names->lock);
    if (binary) {
        names->binary = image_open(binary, binary, error);
        if (!names->binary)
            return NULL;

        g_autoptr(GArray) symbols = image_list_symbols(names->binary);
        index_binary(names, symbols);
    }
    return g_steal_pointer(&names);
}

void link_names_destroy(struct link_names *names)
{
    g_hash_table_unref(names->by_function);
    g_hash_table_unref(names->by_name);
    g_ptr_array_unref(names->targets);
    g_clear_pointer(&names->binary, image_close);
    g_mutex_clear(&names->lock);
    g_free(names);
}

static GPtrArray *find_targets(struct link_names *names, const struct function *function)
{
    GPtrArray *targets = g_ptr_array_new();

    if (!function->module || !function->has_symbol)
        return targets;

    /* The function's symbol and its aliases in the traced build. */
    g_autoptr(GPtrArray) symbols = g_ptr_array_new();
    struct image *image = function->kind == FUNCTION_INSTRUMENTED
                              ? module_image(names->trace, function->module)
                              : NULL;
    g_autofree const char **aliases = image ? image_aliases(image, function->address) : NULL;

    g_ptr_array_add(symbols, (char *)function->symbol);
    for (const char **alias = aliases; alias && *alias; alias++)
        g_ptr_array_add(symbols, (char *)*alias);
    if (!names->binary) {
        struct link_target *target = add_target(names);

        g_ptr_array_extend(target->symbols, symbols, NULL, NULL);
        g_ptr_array_add(targets, target);
        return targets;
    }
    for (guint i = 0; i < symbols->len; i++) {
        g_autofree char *name = name_without_suffix(symbols->pdata[i]);
        const GPtrArray *found = g_hash_table_lookup(names->by_name, name);

        for (guint j = 0; found && j < found->len; j++)
            if (!g_ptr_array_find(targets, found->pdata[j], NULL))
                g_ptr_array_add(targets, found->pdata[j]);
    }
    return targets;
}

const GPtrArray *link_names_find(struct link_names *names, const struct function *function)
{
    g_mutex_lock(&names->lock);

    GPtrArray *targets = g_hash_table_lookup(names->by_function, function);
    if (!targets) {
        targets = find_targets(names, function);
        g_hash_table_insert(names->by_function, (void *)function, targets);
    }
    g_mutex_unlock(&names->lock);
    return targets;
}

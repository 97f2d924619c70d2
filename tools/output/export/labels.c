#include "output/export/labels.h"

#include "output/cells.h"
#include "symbols/names.h"

/* A label is repeated in every stack that it is on, and a full C++ name can take kilobytes. */
enum { FULL_NAME_BYTES_MAX = 60 };

enum detail { DETAIL_MODULE, DETAIL_FILE, DETAIL_FULL_NAME, DETAILS };

static char *finish_label(const struct function *function, const char *name)
{
    g_autofree char *printable = text_printable(*name ? name : "(unnamed)");

    return g_strconcat(printable, untimed_mark(function), NULL);
}

char *label_create(struct trace *trace, const struct function *function)
{
    return finish_label(function, function_name(trace, function));
}

/* The function's name with one more detail, or NULL if that detail is not known. */
static char *add_detail(struct trace *trace, const struct function *function, enum detail detail)
{
    const char *name = function_name(trace, function);

    if (detail == DETAIL_MODULE)
        return g_strdup_printf(
            "%s [%s]", name, function->kind == FUNCTION_REGION ? "region" : function->module_name);
    if (detail == DETAIL_FILE) {
        const char *file = function_source(trace, function).file;
        g_autofree char *base = file ? g_path_get_basename(file) : NULL;

        return base ? g_strdup_printf("%s [%s]", name, base) : NULL;
    }
    if (!function->has_symbol || function->kind == FUNCTION_REGION)
        return NULL;

    g_autofree char *full = name_full(function->symbol);

    return strlen(full) <= FULL_NAME_BYTES_MAX ? g_steal_pointer(&full) : NULL;
}

/* Relabels the functions if the detail tells all of them apart. */
static bool try_detail(struct trace *trace, const GPtrArray *same_named, enum detail detail,
                       char **labels)
{
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTableIter iterator;
    void *name, *value;

    for (guint i = 0; i < same_named->len; i++) {
        name = add_detail(trace, same_named->pdata[i], detail);
        if (!name || !g_hash_table_insert(found, name, same_named->pdata[i]))
            return false;
    }
    for (g_hash_table_iter_init(&iterator, found);
         g_hash_table_iter_next(&iterator, &name, &value);) {
        const struct function *function = value;

        g_free(labels[function->id]);
        labels[function->id] = finish_label(function, name);
    }
    return true;
}

static int compare_functions(const void *a, const void *b, void *trace)
{
    return function_compare(trace, *(void *const *)a, *(void *const *)b);
}

static void disambiguate(struct trace *trace, GPtrArray *same_named, char **labels)
{
    for (enum detail detail = 0; detail < DETAILS; detail++) {
        if (try_detail(trace, same_named, detail, labels))
            return;
    }
    g_ptr_array_sort_with_data(same_named, compare_functions, trace);
    for (guint i = 0; i < same_named->len; i++) {
        uint32_t id = ((const struct function *)same_named->pdata[i])->id;
        g_autofree char *shared = labels[id];

        labels[id] = g_strdup_printf("%s #%u", shared, i + 1);
    }
}

char **labels_create_distinct(struct trace *trace)
{
    uint32_t count = trace_function_count(trace);
    char **labels = g_new0(char *, count + 1);
    g_autoptr(GHashTable) by_label = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);

    labels[FUNCTION_ROOT] = g_strdup("(all)");
    for (uint32_t id = 1; id < count; id++) {
        const struct function *function = trace_function(trace, id);
        GPtrArray *group;

        labels[id] = label_create(trace, function);
        group = g_hash_table_lookup(by_label, labels[id]);
        if (!group) {
            group = g_ptr_array_new();
            g_ptr_array_add(groups, group);
            g_hash_table_insert(by_label, labels[id], group);
        }
        g_ptr_array_add(group, (void *)function);
    }
    for (guint i = 0; i < groups->len; i++) {
        GPtrArray *group = groups->pdata[i];

        if (group->len > 1)
            disambiguate(trace, group, labels);
    }
    return labels;
}

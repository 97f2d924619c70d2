#include "output/info/patches.h"

#include "common/base/compare.h"
#include "output/text.h"
#include "symbols/names.h"
#include "trace/module.h"

#include <string.h>

/* A function that is not timed like the others. */
struct exception {
    uint32_t reason;
    uint64_t address;
    char *symbol;
};

static void clear_exception(void *exception)
{
    g_free(((struct exception *)exception)->symbol);
}

static int compare_exceptions(const void *first, const void *second)
{
    const struct exception *a = first, *b = second;

    return a->reason != b->reason ? COMPARE(a->reason, b->reason) : COMPARE(a->address, b->address);
}

/* Returns struct exception, by reason and then by address. */
static GArray *list_exceptions(struct trace *trace, struct module *module)
{
    GArray *exceptions = g_array_new(FALSE, FALSE, sizeof(struct exception));
    struct image *image = module->is_patched ? module_image(trace, module) : NULL;
    GHashTableIter each;
    void *address, *reason;

    g_array_set_clear_func(exceptions, clear_exception);
    g_hash_table_iter_init(&each, module->patch_exceptions);
    while (g_hash_table_iter_next(&each, &address, &reason)) {
        struct exception exception = {GPOINTER_TO_UINT(reason), GPOINTER_TO_SIZE(address), NULL};
        struct symbol symbol;

        exception.symbol =
            image && image_find_symbol(image, exception.address, &symbol)
                ? g_strdup(symbol.name)
                : g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", module->name, exception.address);
        g_array_append_val(exceptions, exception);
    }
    g_array_sort(exceptions, compare_exceptions);
    return exceptions;
}

static bool is_counted(const struct exception *exception)
{
    return exception->reason == DWELL_PATCH_READS_RETURN_ADDRESS;
}

/* Clones keep their suffix, since another clone of the function may be patched. */
static char *name_of(const struct exception *exception)
{
    g_autofree char *name = name_short(exception->symbol);

    return g_strconcat(name, name_suffix(exception->symbol), NULL);
}

static void describe_outcome(GPtrArray *sentences, const struct module *module,
                             struct patch_outcome outcome)
{
    const char *where = module->patch_outcomes->len > 1 ? ", in some processes" : "";
    g_autofree char *functions = text_quantity(outcome.functions, "function", "functions");
    const char *reason = dwell_patch_reason_text(outcome.reason);

    if (outcome.reason == DWELL_PATCH_NONE)
        text_list_add(sentences, "%s%s: %s of %s", module->name, where,
                      text_count(outcome.patched).text, functions);
    else if (outcome.patched > 0)
        text_list_add(sentences, "%s%s: %s of %s, which are only counted: %s", module->name, where,
                      text_count(outcome.patched).text, functions, reason);
    else
        text_list_add(sentences, "%s%s: left alone: %s", module->name, where, reason);
}

static void describe_reason(GPtrArray *sentences, const struct exception *exceptions, guint count,
                            guint names_max)
{
    g_autoptr(GString) names = g_string_new(NULL);

    for (guint i = 0; i < MIN(count, names_max); i++) {
        g_autofree char *name = name_of(&exceptions[i]);

        g_string_append_printf(names, "%s%s", i ? ", " : "", name);
    }
    if (count > names_max)
        g_string_append(names, ", ... (--all lists them)");
    text_list_add(sentences, "  %s %s, as %s: %s", text_count(count).text,
                  is_counted(exceptions) ? "only counted" : "left alone",
                  dwell_patch_reason_text(exceptions->reason), names->str);
}

GPtrArray *info_describe_patches(struct trace *trace, guint names_max)
{
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < trace->modules->len; i++) {
        struct module *module = trace->modules->pdata[i];
        g_autoptr(GArray) list = list_exceptions(trace, module);
        const struct exception *exceptions = (const void *)list->data;

        for (guint j = 0; j < module->patch_outcomes->len; j++)
            describe_outcome(sentences, module,
                             g_array_index(module->patch_outcomes, struct patch_outcome, j));
        for (guint first = 0, end = 0; first < list->len; first = end) {
            while (end < list->len && exceptions[end].reason == exceptions[first].reason)
                end++;
            describe_reason(sentences, exceptions + first, end - first, names_max);
        }
    }
    return sentences;
}

static json_object *exception_json(const struct exception *exception)
{
    json_object *object = json_object_new_object();
    g_autofree char *name = name_of(exception);

    json_add_text(object, "name", name);
    json_add_text(object, "symbol", exception->symbol);
    json_add_boolean(object, "counted", is_counted(exception));
    json_add_text(object, "reason", dwell_patch_reason_text(exception->reason));
    return object;
}

json_object *info_patch_json(struct trace *trace, struct module *module)
{
    const struct patch_outcome *outcomes = (const void *)module->patch_outcomes->data;
    const struct patch_outcome *least = outcomes;

    if (module->patch_outcomes->len == 0)
        return NULL;
    for (guint i = 1; i < module->patch_outcomes->len; i++)
        least = outcomes[i].patched < least->patched ? &outcomes[i] : least;

    json_object *object = json_object_new_object();
    g_autoptr(GArray) exceptions = list_exceptions(trace, module);

    json_add_integer(object, "functions", least->functions);
    json_add_integer(object, "patched", least->patched);
    json_add_text(object, "reason", least->reason ? dwell_patch_reason_text(least->reason) : NULL);

    json_object *list = json_add_list(object, "exceptions");
    for (guint i = 0; i < exceptions->len; i++)
        json_object_array_add(list,
                              exception_json(&g_array_index(exceptions, struct exception, i)));
    return object;
}

#include "output/report/names.h"

#include "symbols/names.h"
#include "trace/shown_name.h"

#include <string.h>

/* The table would cut a longer name, perhaps just where it differs from the others. */
enum { DISTINCT_NAME_BYTES_MAX = 36 };

static char *full_name(const struct function *function)
{
    return function->has_symbol ? name_full(function->symbol) : g_strdup(function->symbol);
}

static char *with_file(struct trace *trace, const struct function *function, const char *name)
{
    const char *file = function_source(trace, function).file;
    g_autofree char *base = g_path_get_basename(file ? file : "?");

    return g_strdup_printf("%s (%s)", name, base);
}

static const struct function *function_at(const struct report *report, const GArray *group, guint i)
{
    return report_row(report, g_array_index(group, guint, i))->function;
}

enum detail { DETAIL_FULL_NAME, DETAIL_FILE, DETAIL_SUFFIX, DETAILS };

static char *add_detail(struct trace *trace, const struct function *function, const char *name,
                        enum detail detail)
{
    if (detail == DETAIL_SUFFIX)
        return g_strconcat(name, name_suffix(function->symbol), NULL);
    return detail == DETAIL_FILE ? with_file(trace, function, name) : full_name(function);
}

/* Adds a detail to the rows of `group`, which share a name. Changes
 * nothing and returns false if that would not tell them all apart. */
static bool try_renaming(const struct report *report, const GArray *group, enum detail detail,
                         GPtrArray *names)
{
    struct trace *trace = report->profile->trace;
    g_autoptr(GPtrArray) longer = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < group->len; i++) {
        const struct function *function = function_at(report, group, i);
        char *name =
            add_detail(trace, function, names->pdata[g_array_index(group, guint, i)], detail);

        g_ptr_array_add(longer, name);
        if (!g_hash_table_add(seen, name) ||
            (strlen(name) > DISTINCT_NAME_BYTES_MAX && !report->has_full_names))
            return false;
    }
    for (guint i = 0; i < group->len; i++) {
        void **name = &names->pdata[g_array_index(group, guint, i)];

        g_free(*name);
        *name = g_steal_pointer(&longer->pdata[i]);
    }
    return true;
}

/* A count of the rows would depend on their order and on filters, so no other command could tell
 * which function it means. */
static void tag_names(const struct report *report, const GArray *group, GPtrArray *names)
{
    for (guint i = 0; i < group->len; i++) {
        void **name = &names->pdata[g_array_index(group, guint, i)];
        g_autofree char *shared = *name;

        *name = shown_name_with_tag(function_at(report, group, i), shared);
    }
}

GPtrArray *report_name_rows(const struct report *report, bool *has_tags)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    GHashTableIter next;
    GArray *group;

    for (guint i = 0; i < report->shown; i++) {
        const struct profile_row *row = report_row(report, i);
        char *name = row->function && report->has_full_names
                         ? full_name(row->function)
                         : g_strdup(profile_row_name(report->profile, row));

        g_ptr_array_add(names, name);
        if (!row->function)
            continue;

        g_autofree char *key = g_strconcat(row->function->module_name, "/", name, NULL);

        group = g_hash_table_lookup(groups, key);
        if (!group) {
            group = g_array_new(FALSE, FALSE, sizeof i);
            g_hash_table_insert(groups, g_steal_pointer(&key), group);
        }
        g_array_append_val(group, i);
    }
    *has_tags = false;
    for (g_hash_table_iter_init(&next, groups);
         g_hash_table_iter_next(&next, NULL, (void **)&group);) {
        enum detail detail = 0;

        while (group->len > 1 && detail < DETAILS && !try_renaming(report, group, detail, names))
            detail++;
        if (detail == DETAILS) {
            tag_names(report, group, names);
            *has_tags = true;
        }
    }
    return names;
}

#include "symbols/hook_flags.h"

#include "symbols/debug_data.h"

#include <dwarf.h>
#include <string.h>

struct hook_flags *hook_flags_create(void)
{
    struct hook_flags *flags = g_new0(struct hook_flags, 1);

    flags->functions = g_ptr_array_new_with_free_func(g_free);
    flags->files = g_ptr_array_new_with_free_func(g_free);
    return flags;
}

void hook_flags_destroy(struct hook_flags *flags)
{
    g_ptr_array_unref(flags->functions);
    g_ptr_array_unref(flags->files);
    g_free(flags);
}

/* Entries are separated by commas. A backslash escapes a comma. */
static void add_entries(GPtrArray *entries, const char *option, const char *prefix)
{
    if (!g_str_has_prefix(option, prefix))
        return;

    g_auto(GStrv) items =
        g_regex_split_simple("(?<!\\\\),", option + strlen(prefix), G_REGEX_RAW, 0);
    for (char **item = items; *item; item++) {
        g_autoptr(GString) entry = g_string_new(*item);

        g_string_replace(entry, "\\,", ",", 0);
        if (entry->len > 0 &&
            !g_ptr_array_find_with_equal_func(entries, entry->str, g_str_equal, NULL))
            g_ptr_array_add(entries, g_strdup(entry->str));
    }
}

/* GCC joins its options with spaces and does not quote a space within a list, so options are split
 * at " -". Returns whether the producer string tells how hooks were made. */
static bool add_producer(struct hook_flags *flags, const char *producer)
{
    g_auto(GStrv) options = g_strsplit(producer, " -", -1);
    bool is_clang = strstr(producer, "clang version") != NULL;

    for (char **option = options; *option; option++) {
        add_entries(flags->functions, *option, "finstrument-functions-exclude-function-list=");
        add_entries(flags->files, *option, "finstrument-functions-exclude-file-list=");
    }
    flags->has_clang |= is_clang;
    return is_clang || strstr(producer, " -finstrument-functions");
}

bool hook_flags_add(struct hook_flags *flags, struct image *image)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    Dwarf *dwarf = debug_data_lock(image_debug_data(image));
    Dwarf_Die die, split;
    uint8_t type;
    bool is_known = false;

    for (Dwarf_CU *unit = NULL; !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, &split);) {
        Dwarf_Attribute attribute;
        const char *producer = dwarf_formstring(dwarf_attr(
            type == DW_UT_skeleton && split.addr ? &split : &die, DW_AT_producer, &attribute));

        if (producer && g_hash_table_add(seen, (char *)producer))
            is_known |= add_producer(flags, producer);
    }
    debug_data_unlock(image_debug_data(image));
    return is_known;
}

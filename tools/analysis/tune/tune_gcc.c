/* GCC leaves out every function whose name, or whose file's path, contains an entry of a list. So
 * an entry for "get" also hits "get_line", and one for a template hits all its instances. */
#include "analysis/tune/tune_gcc.h"

#include "analysis/tune/tune_raw.h"
#include "symbols/gcc_name.h"

#include <string.h>

/* GCC hands all its options on in one environment variable, which Linux limits to 128 KB. */
enum { LIST_BYTES_MAX = 80000 };

/* A function that costs this share of the budget is urgent: it is left out even if a slow function
 * with little total time is lost with it. */
static const double URGENT_SHARE = 0.05;

#define LIBRARY_DIRECTORY "/include/c++/"

/* Most functions of these headers also exist in libstdc++.so. If hooks make such a function too
 * large to inline, the library's copy is called and the trace does not show it. After tuning it may
 * be inlined, and then has hooks. So these headers are excluded in advance. */
#define PREBUILT_HEADERS                                                                           \
    "/bits/basic_string. /bits/char_traits.h /bits/ptr_traits.h /bits/alloc_traits.h "             \
    "/bits/allocator.h /new_allocator.h /bits/basic_ios. /bits/ios_base.h /bits/locale_facets. "   \
    "/bits/move.h /bits/stl_algobase.h /bits/stl_iterator /ext/alloc_traits.h /ext/type_traits.h " \
    "/streambuf /istream /ostream /sstream /fstream"

/* A text for each row, all in one string, so that one search covers them. */
struct haystack {
    GString *text;
    GArray *ends; /* size_t, by row */
};

struct planner {
    struct tuning *tuning;
    struct haystack names, files;
    size_t list_bytes;
};

static void haystack_add(struct haystack *haystack, const char *text)
{
    g_string_append_c(g_string_append(haystack->text, text ? text : ""), '\n');
    g_array_append_val(haystack->ends, haystack->text->len);
}

/* The rows whose text contains `entry`. */
static GPtrArray *find_hits(const struct tuning *tuning, const struct haystack *haystack,
                            const char *entry)
{
    const size_t *ends = (const size_t *)haystack->ends->data;
    const char *start = haystack->text->str;
    GPtrArray *hits = g_ptr_array_new();
    guint row = 0;

    for (const char *hit = start; (hit = strstr(hit, entry)); hit = start + ends[row]) {
        for (guint last = haystack->ends->len - 1; row < last;) {
            guint middle = row + (last - row) / 2;

            if (ends[middle] <= (size_t)(hit - start))
                row = middle + 1;
            else
                last = middle;
        }
        g_ptr_array_add(hits, tuning_row(tuning, row));
    }
    return hits;
}

static bool is_compiled_in(const struct tune_row *row)
{
    return row->function->kind == FUNCTION_INSTRUMENTED && row->function->has_symbol;
}

static const char *file_of(const struct tuning *tuning, const struct tune_row *row)
{
    return is_compiled_in(row) ? function_source(tuning->trace, row->function).file : NULL;
}

static bool is_in_library(const struct tuning *tuning, const struct tune_row *row)
{
    const char *name = function_name(tuning->trace, row->function);

    return is_compiled_in(row) &&
           (g_str_has_prefix(name, "std::") || g_str_has_prefix(name, "__gnu_cxx::"));
}

static bool is_urgent(const struct tuning *tuning, const struct tune_row *row)
{
    return row->cost_ns >= URGENT_SHARE * tuning->budget_ns;
}

/* Whether `hit` is too valuable to lose for the sake of excluding `target`. `target` is NULL if the
 * entry is not meant for one function. */
static bool is_obstacle(struct tuning *tuning, const struct tune_row *hit,
                        const struct tune_row *target)
{
    if (target && !is_urgent(tuning, target))
        return hit->matters || hit->is_slow;
    /* In the C++ library, a loop over a range often has the same name as its step, like
     * std::_Destroy. Users cannot put an attribute on either, so both are left out. */
    if (target && !hit->is_kept && is_in_library(tuning, hit) &&
        strcmp(function_name(tuning->trace, hit->function),
               function_name(tuning->trace, target->function)) == 0)
        return false;
    return hit->matters && !(target && tuning_row_is_borderline(tuning, hit));
}

static void list_hits(struct planner *planner, const struct haystack *haystack, const char *entry,
                      const GPtrArray *hits)
{
    struct tuning *tuning = planner->tuning;
    GPtrArray *list = haystack == &planner->files ? tuning->gcc_files : tuning->gcc_functions;

    for (guint i = 0; i < hits->len; i++)
        ((struct tune_row *)hits->pdata[i])->is_out[WAY_GCC] = true;
    if (!g_ptr_array_find_with_equal_func(list, entry, g_str_equal, NULL)) {
        g_ptr_array_add(list, g_strdup(entry));
        planner->list_bytes += strlen(entry) + 1;
    }
}

static void list_entry(struct planner *planner, const struct haystack *haystack, const char *entry)
{
    g_autoptr(GPtrArray) hits = find_hits(planner->tuning, haystack, entry);

    list_hits(planner, haystack, entry, hits);
}

/* Lists `entry` unless it also hits an obstacle. Returns whether it was listed. */
static bool try_entry(struct planner *planner, const struct haystack *haystack, const char *entry,
                      struct tune_row *target)
{
    struct tuning *tuning = planner->tuning;

    if (!entry || !*entry || strpbrk(entry, "\\\n") ||
        planner->list_bytes + strlen(entry) > LIST_BYTES_MAX)
        return false;

    g_autoptr(GPtrArray) hits = find_hits(tuning, haystack, entry);
    for (guint i = 0; i < hits->len; i++) {
        const struct tune_row *hit = hits->pdata[i];

        if (!hit->is_out[WAY_GCC] && is_obstacle(tuning, hit, target)) {
            if (target && !target->obstacles[WAY_GCC])
                target->obstacles[WAY_GCC] = hit->function;
            return false;
        }
    }
    list_hits(planner, haystack, entry, hits);
    return true;
}

/* Files are found only when needed, since that is slow. Without debug data, a function of the C++
 * library may be in any of its headers. */
static const struct haystack *files_of(struct planner *planner)
{
    struct tuning *tuning = planner->tuning;

    for (guint i = planner->files.ends->len; i < tuning->rows->len; i++) {
        const struct tune_row *row = tuning_row(tuning, i);
        const char *file = file_of(tuning, row);

        if (!file && is_in_library(tuning, row))
            file = row->matters ? LIBRARY_DIRECTORY PREBUILT_HEADERS : LIBRARY_DIRECTORY;
        haystack_add(&planner->files, file);
    }
    return &planner->files;
}

static bool try_path(struct planner *planner, const char *entry, struct tune_row *target)
{
    return try_entry(planner, files_of(planner), entry, target);
}

/* GCC sees a path as the command line or the #include spelled it. All spellings share the file's
 * name, and those of a system header also its directory. */
static void try_file(struct planner *planner, struct tune_row *target)
{
    const char *file = file_of(planner->tuning, target);
    const char *entry = file ? strrchr(file, '/') : NULL;

    if (entry && g_str_has_prefix(file, "/usr/") && strstr(file, "/include/"))
        entry = memrchr(file, '/', entry - file);
    else
        entry = entry ? entry + 1 : file;
    try_path(planner, entry, target);
}

static void leave_out_library(struct planner *planner)
{
    g_auto(GStrv) headers = g_strsplit(PREBUILT_HEADERS, " ", -1);
    bool is_costly = false;

    for (guint i = 0; i < planner->tuning->rows->len && !is_costly; i++) {
        const struct tune_row *row = tuning_row(planner->tuning, i);

        is_costly = row->is_chosen && is_in_library(planner->tuning, row);
    }
    if (!is_costly || try_path(planner, LIBRARY_DIRECTORY, NULL))
        return;
    for (char **header = headers; *header; header++)
        try_path(planner, *header, NULL);
}

/* Fills `entries` by row, with the part of its name that can be listed, or NULL. */
static void add_names(struct planner *planner, GPtrArray *entries)
{
    for (guint i = 0; i < planner->tuning->rows->len; i++) {
        const struct tune_row *row = tuning_row(planner->tuning, i);
        struct gcc_name name = {0};

        if (is_compiled_in(row))
            name = gcc_name_of(row->function->symbol);
        haystack_add(&planner->names, name.whole);
        g_ptr_array_add(entries, g_steal_pointer(&name.certain));
        gcc_name_clear(&name);
    }
}

/* Repeats the exclusions of this trace. Functions that it left out may be very hot, and it cannot
 * show that. So the build's entries stay, even if they hit a function that matters in a unit that
 * was compiled without them. */
static void repeat_exclusions(struct planner *planner)
{
    const struct tuning *tuning = planner->tuning;

    for (guint i = 0; i < tuning->build->functions->len; i++)
        list_entry(planner, &planner->names, tuning->build->functions->pdata[i]);
    for (guint i = 0; i < tuning->build->files->len; i++)
        list_entry(planner, files_of(planner), tuning->build->files->pdata[i]);
    for (guint i = 0; i < tuning->excluded->len; i++) {
        const char *pattern = tuning->excluded->pdata[i];
        struct gcc_name name = gcc_name_of(pattern);

        if (!strpbrk(pattern, "*?"))
            try_entry(planner, &planner->names, name.certain, NULL);
        gcc_name_clear(&name);
    }
}

void tuning_plan_for_gcc(struct tuning *tuning)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) names = g_string_new(NULL), files = g_string_new(NULL);
    g_autoptr(GArray) name_ends = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autoptr(GArray) file_ends = g_array_new(FALSE, FALSE, sizeof(size_t));
    struct planner planner = {tuning, {names, name_ends}, {files, file_ends}, 0};

    if (tuning->rows->len == 0)
        return;
    add_names(&planner, entries);
    repeat_exclusions(&planner);
    leave_out_library(&planner);
    for (guint i = 0; i < tuning->rows->len; i++) {
        struct tune_row *row = tuning_row(tuning, i);

        if (!row->is_chosen || row->is_out[WAY_GCC])
            continue;
        /* A whole file is the last resort, since it may hold functions that this trace never
         * saw. */
        if (!try_entry(&planner, &planner.names, entries->pdata[i], row) && is_urgent(tuning, row))
            try_file(&planner, row);
    }
}

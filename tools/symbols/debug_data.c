#include "symbols/debug_data.h"

#include "common/base/compare.h"
#include "symbols/die.h"
#include "symbols/elf_file.h"
#include "symbols/line_files.h"
#include "symbols/sorted.h"

#include <dwarf.h>
#include <string.h>

enum { SCOPE_DEPTH_MAX = 64 };

struct debug_data {
    Elf *elf;
    char *original_path;

    GMutex lock; /* Guards the rest. */
    Elf *separate_elf;
    char *separate_path;
    bool separate_elf_was_sought, is_loaded;
    Dwarf *dwarf, *shared_dwarf; /* The second is what dwz moved to a file of its own. */
    Elf *shared_elf;
    GPtrArray *sections;           /* The memory of those that were decompressed. */
    GArray *units;                 /* struct code_range */
    GHashTable *subprograms;       /* An array of struct code_range for each unit. */
    GHashTable *outer_subprograms; /* The same, of only the unit's own children. */
    GHashTable *files;             /* An array of struct line_file for each unit. */
    GHashTable *paths;             /* Full paths, by the address of the file's name or entry. */
    GStringChunk *strings;
};

static void add_ranges(GArray *ranges, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;) {
        struct code_range range = {start, end, *die};

        /* Linkers put the code that they discard at address 0 or 1. */
        if (start > 1 && start < end)
            g_array_append_val(ranges, range);
    }
}

static int compare_ranges(const void *first, const void *second)
{
    const struct code_range *a = first, *b = second;

    return COMPARE(a->start, b->start);
}

static bool find_range(const GArray *ranges, uint64_t address, Dwarf_Die *die)
{
    guint count = count_up_to(ranges, &(struct code_range){.start = address}, compare_ranges);

    if (count == 0 || address >= g_array_index(ranges, struct code_range, count - 1).end)
        return false;
    *die = g_array_index(ranges, struct code_range, count - 1).die;
    return true;
}

static Dwarf *open_dwarf(Elf *elf, GPtrArray *buffers)
{
    Dwarf *dwarf = elf_file_open_dwarf(elf, buffers);
    Dwarf_CU *unit;

    if (dwarf_get_units(dwarf, NULL, &unit, NULL, NULL, NULL, NULL) == 0)
        return dwarf;
    dwarf_end(dwarf);
    return NULL;
}

struct debug_data *debug_data_create(Elf *elf, const char *original_path)
{
    struct debug_data *data = g_new0(struct debug_data, 1);

    data->elf = elf;
    data->original_path = g_strdup(original_path);
    g_mutex_init(&data->lock);
    data->sections = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    data->units = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    data->subprograms = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    data->outer_subprograms =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    data->files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    data->paths = g_hash_table_new(NULL, NULL);
    data->strings = g_string_chunk_new(4096);
    return data;
}

void debug_data_destroy(struct debug_data *data)
{
    dwarf_end(data->dwarf);
    dwarf_end(data->shared_dwarf);
    elf_end(data->shared_elf);
    elf_end(data->separate_elf);
    g_ptr_array_unref(data->sections);
    g_array_unref(data->units);
    g_hash_table_unref(data->subprograms);
    g_hash_table_unref(data->outer_subprograms);
    g_hash_table_unref(data->files);
    g_hash_table_unref(data->paths);
    g_string_chunk_free(data->strings);
    g_mutex_clear(&data->lock);
    g_free(data->separate_path);
    g_free(data->original_path);
    g_free(data);
}

const char *debug_data_original_path(const struct debug_data *data)
{
    return data->original_path;
}

Elf *debug_data_separate_file(struct debug_data *data)
{
    if (!data->separate_elf_was_sought)
        data->separate_elf =
            elf_file_open_debug(data->elf, data->original_path, &data->separate_path);
    data->separate_elf_was_sought = true;
    return data->separate_elf;
}

/* Units are indexed by their own ranges, since not every compiler writes .debug_aranges. */
static void load(struct debug_data *data)
{
    const char *path = data->original_path;
    Dwarf_Die die;

    data->dwarf = open_dwarf(data->elf, data->sections);
    if (!data->dwarf) {
        data->dwarf = open_dwarf(debug_data_separate_file(data), data->sections);
        path = data->separate_path;
    }
    if (!data->dwarf)
        return;
    data->shared_elf = elf_file_open_shared_debug(data->dwarf, path);
    if (data->shared_elf) {
        data->shared_dwarf = elf_file_open_dwarf(data->shared_elf, data->sections);
        dwarf_setalt(data->dwarf, data->shared_dwarf);
    }
    for (Dwarf_CU *unit = NULL; !dwarf_get_units(data->dwarf, unit, &unit, NULL, NULL, &die, NULL);)
        add_ranges(data->units, &die);
    g_array_sort(data->units, compare_ranges);
}

Dwarf *debug_data_lock(struct debug_data *data)
{
    g_mutex_lock(&data->lock);
    if (!data->is_loaded)
        load(data);
    data->is_loaded = true;
    return data->dwarf;
}

void debug_data_unlock(struct debug_data *data)
{
    g_mutex_unlock(&data->lock);
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_subprogram || tag == DW_TAG_namespace || tag == DW_TAG_module ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static void add_subprograms(GArray *ranges, Dwarf_Die *scope, int levels)
{
    if (levels == 0)
        return;
    FOR_EACH_CHILD (die, scope) {
        int tag = dwarf_tag(&die);

        if (!may_hold_functions(tag))
            continue;
        if (tag == DW_TAG_subprogram && dwarf_hasattr(&die, DW_AT_declaration))
            continue;
        if (tag == DW_TAG_subprogram)
            add_ranges(ranges, &die);
        add_subprograms(ranges, &die, levels - 1);
    }
}

/* Those within `levels` of scopes. `lists` keeps the result for each unit. */
static const GArray *list_subprograms(GHashTable *lists, Dwarf_Die *unit, int levels)
{
    GArray *ranges = g_hash_table_lookup(lists, unit->cu);
    Dwarf_Die split = {0};
    uint8_t type = 0;

    if (ranges)
        return ranges;
    ranges = g_array_new(FALSE, FALSE, sizeof(struct code_range));
    /* Under -gsplit-dwarf, the functions are in a .dwo file. */
    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    add_subprograms(ranges, type == DW_UT_skeleton && split.addr ? &split : unit, levels);
    g_array_sort(ranges, compare_ranges);
    g_hash_table_insert(lists, unit->cu, ranges);
    return ranges;
}

const GArray *debug_data_list_subprograms(struct debug_data *data, uint64_t address)
{
    Dwarf_Die unit;

    return find_range(data->units, address, &unit)
               ? list_subprograms(data->subprograms, &unit, SCOPE_DEPTH_MAX)
               : NULL;
}

/* Most of a C++ unit lies in namespaces and classes, but most of its functions lie outside. */
bool debug_data_find_subprogram(struct debug_data *data, uint64_t address, Dwarf_Die *unit,
                                Dwarf_Die *subprogram)
{
    return find_range(data->units, address, unit) &&
           (find_range(list_subprograms(data->outer_subprograms, unit, 1), address, subprogram) ||
            find_range(list_subprograms(data->subprograms, unit, SCOPE_DEPTH_MAX), address,
                       subprogram));
}

const char *debug_data_read_directory(struct debug_data *data, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *directory =
        dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));

    return directory ? g_string_chunk_insert_const(data->strings, directory) : NULL;
}

/* Like g_canonicalize_filename(), but the path stays relative, and keeps a "." at its start. */
static char *tidy_relative_path(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    g_autoptr(GPtrArray) tidy = g_ptr_array_new();

    for (char **part = parts; *part; part++) {
        const char *last = tidy->len > 0 ? tidy->pdata[tidy->len - 1] : ".";

        if (g_str_equal(*part, "..") && !g_str_equal(last, ".") && !g_str_equal(last, ".."))
            g_ptr_array_remove_index(tidy, tidy->len - 1);
        else if (part == parts || (**part && !g_str_equal(*part, ".")))
            g_ptr_array_add(tidy, *part);
    }
    g_ptr_array_add(tidy, NULL);
    return g_strjoinv("/", (char **)tidy->pdata);
}

/* After -ffile-prefix-map=ROOT=. the directory is, say, "./build". A file name is either relative
 * to that directory ("../src/a.c"), or was mapped too and so has the same first component
 * ("./src/a.c"). */
static char *join_relative(const char *directory, const char *file)
{
    size_t length = strlen(directory), first_length = strcspn(directory, "/");

    /* libdw has put the directory before some files already. */
    if (strncmp(file, directory, length) == 0 && file[length] == '/')
        file += length + 1;

    bool was_mapped = strncmp(file, directory, first_length) == 0 && file[first_length] == '/';
    g_autofree char *joined = g_build_filename(was_mapped ? "" : directory, file, NULL);

    return tidy_relative_path(joined);
}

/* Joins a file name from `unit` to the unit's directory, and normalises it. */
static const char *add_path(struct debug_data *data, Dwarf_Die *unit, const void *key,
                            const char *file)
{
    const char *directory = debug_data_read_directory(data, unit);
    g_autofree char *tidy = NULL;

    if (g_path_is_absolute(file))
        tidy = g_canonicalize_filename(file, "/");
    else if (directory && g_path_is_absolute(directory))
        tidy = g_canonicalize_filename(file, directory);
    else
        tidy = join_relative(directory ? directory : "", file);

    char *path = g_string_chunk_insert_const(data->strings, tidy);

    g_hash_table_insert(data->paths, (void *)key, path);
    return path;
}

/* `file` is a string of libdw's, or NULL. */
static const char *source_path(struct debug_data *data, Dwarf_Die *unit, const char *file)
{
    const char *path = g_hash_table_lookup(data->paths, file);

    return path || !file ? path : add_path(data, unit, file, file);
}

static const char *entry_path(struct debug_data *data, Dwarf_Die *unit,
                              const struct line_file *entry)
{
    const char *path = g_hash_table_lookup(data->paths, entry);
    g_autofree char *file = path ? NULL : line_file_path(entry);

    return file ? add_path(data, unit, entry, file) : path;
}

/* Returns NULL if line_files_read() does not list it. */
static const struct line_file *find_entry(struct debug_data *data, Dwarf_Die *unit, uint64_t index)
{
    GArray *files = g_hash_table_lookup(data->files, unit->cu);

    if (!files) {
        files = line_files_read(unit);
        g_hash_table_insert(data->files, unit->cu, files);
    }
    return index < files->len ? &g_array_index(files, struct line_file, index) : NULL;
}

/* The unit and the index of the file that an attribute names. dwarf_decl_file() would not do: it
 * treats file 0 as none, but DWARF 5 counts from 0. */
static bool read_file_index(Dwarf_Attribute *attribute, Dwarf_Die *unit, Dwarf_Word *index)
{
    Dwarf_Half version;

    return dwarf_formudata(attribute, index) == 0 &&
           dwarf_cu_die(attribute->cu, unit, &version, NULL, NULL, NULL, NULL, NULL) &&
           (*index > 0 || version >= 5);
}

static const char *attribute_file(struct debug_data *data, Dwarf_Attribute *attribute)
{
    Dwarf_Word index;
    Dwarf_Die unit;
    Dwarf_Files *files;

    if (!read_file_index(attribute, &unit, &index))
        return NULL;

    const struct line_file *entry = find_entry(data, &unit, index);

    if (entry)
        return entry_path(data, &unit, entry);
    return dwarf_getsrcfiles(&unit, &files, NULL) == 0
               ? source_path(data, &unit, dwarf_filesrc(files, index, NULL, NULL))
               : NULL;
}

bool debug_data_read_digest(struct debug_data *data, Dwarf_Die *die,
                            uint8_t digest[SOURCE_DIGEST_BYTES])
{
    static const uint8_t none[SOURCE_DIGEST_BYTES];
    Dwarf_Attribute file;
    Dwarf_Word index;
    Dwarf_Die unit;
    const struct line_file *entry =
        read_file_index(dwarf_attr_integrate(die, DW_AT_decl_file, &file), &unit, &index)
            ? find_entry(data, &unit, index)
            : NULL;

    memcpy(digest, entry && entry->digest ? entry->digest : none, sizeof none);
    return memcmp(digest, none, sizeof none) != 0;
}

struct source_line debug_data_read_place(struct debug_data *data, Dwarf_Die *die,
                                         unsigned file_attribute, unsigned line_attribute)
{
    Dwarf_Attribute attribute;
    Dwarf_Word line;

    if (dwarf_formudata(dwarf_attr_integrate(die, line_attribute, &attribute), &line) != 0)
        return (struct source_line){0};
    return (struct source_line){
        attribute_file(data, dwarf_attr_integrate(die, file_attribute, &attribute)), (int)line};
}

struct source_line debug_data_read_row(struct debug_data *data, Dwarf_Die *unit, Dwarf_Line *row)
{
    struct source_line place = {0};

    if (dwarf_lineno(row, &place.line) == 0)
        place.file = source_path(data, unit, dwarf_linesrc(row, NULL, NULL));
    return place;
}

struct source_line debug_data_find_definition(struct debug_data *data, uint64_t address)
{
    struct source_line found = {0};
    Dwarf_Die unit, subprogram;

    if (debug_data_find_subprogram(data, address, &unit, &subprogram))
        found = debug_data_read_place(data, &subprogram, DW_AT_decl_file, DW_AT_decl_line);
    if (found.file || !find_range(data->units, address, &unit))
        return found;

    /* With only line tables, the line of the function's first instruction will do. */
    return debug_data_read_row(data, &unit, dwarf_getsrc_die(&unit, address));
}

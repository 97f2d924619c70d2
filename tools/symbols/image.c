#include "symbols/image.h"

#include "common/base/compare.h"
#include "symbols/debug_data.h"
#include "symbols/elf_file.h"
#include "symbols/inlining.h"
#include "symbols/sorted.h"

#include <string.h>

struct symbol_table {
    Elf *elf;
    Elf_Data *data; /* NULL if there is no such table. */
    GElf_Shdr header;
    Elf_Data *versions; /* Only .dynsym has them. In the other table they are part of the names. */
};

struct image {
    Elf *elf;
    char *build_id;
    struct symbol_table full, dynamic;
    GArray *functions; /* struct symbol, by address, with the preferred name first. */
    struct debug_data *debug_data;
    struct inlining_index *inlinings;
    GMutex lock; /* Guards `strings` and the reading of both tables, once the image is open. */
    GStringChunk *strings;
};

static struct symbol_table find_table(Elf *elf, GElf_Word type)
{
    struct symbol_table table = {.elf = elf};

    for (Elf_Scn *section = NULL; !table.data && (section = elf_nextscn(elf, section));) {
        if (gelf_getshdr(section, &table.header) && table.header.sh_type == type)
            table.data = elf_getdata(section, NULL);
    }
    return table;
}

/* Returns the name, or NULL past the end of the table. */
static const char *read_symbol(struct image *image, const struct symbol_table *table,
                               uint64_t index, GElf_Sym *symbol)
{
    if (index > G_MAXINT || !gelf_getsym(table->data, (int)index, symbol))
        return NULL;

    const char *name = elf_strptr(table->elf, table->header.sh_link, symbol->st_name);
    const char *version = name ? strchr(name, '@') : NULL;

    if (version)
        return g_string_chunk_insert_len(image->strings, name, version - name);
    return name ? name : "";
}

/* Whether the name is kept only for old programs, as cfree is. */
static bool is_old_version(const struct symbol_table *table, uint64_t index, const GElf_Sym *symbol)
{
    enum { VERSION_HIDDEN = 0x8000 };
    const char *name = elf_strptr(table->elf, table->header.sh_link, symbol->st_name);
    GElf_Versym version;

    if (table->versions && gelf_getversym(table->versions, (int)index, &version))
        return version & VERSION_HIDDEN;
    return name && strchr(name, '@') && !strstr(name, "@@");
}

/* Ranks the names of one function; the lowest is preferred. A programmer's name beats a compiler's,
 * a public name beats a private one and that an internal alias, the default version beats an old
 * one, and a definition beats a weak alias. An indirect function ranks last, since its address is
 * really that of its resolver. */
static uint8_t rank_name(const char *name, const GElf_Sym *symbol, bool is_old)
{
    int binding = GELF_ST_BIND(symbol->st_info);

    return (GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) << 6 |
           (strchr(name, '.') != NULL) << 5 | g_str_has_prefix(name, GLIBC_INTERNAL_PREFIX) << 4 |
           (name[0] == '_' && name[1] != 'Z') << 3 | is_old << 2 | (binding == STB_LOCAL) << 1 |
           (binding == STB_WEAK);
}

static void add_functions(struct image *image, const struct symbol_table *table)
{
    GElf_Sym symbol;
    const char *name;

    for (uint64_t i = 0; (name = read_symbol(image, table, i, &symbol)); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);

        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_value == 0 || !*name)
            continue;

        bool is_import = symbol.st_shndx == SHN_UNDEF;
        struct symbol entry = {.address = symbol.st_value,
                               .size = is_import ? 0 : symbol.st_size,
                               .name = name,
                               .rank = rank_name(name, &symbol, is_old_version(table, i, &symbol)),
                               .is_local = GELF_ST_BIND(symbol.st_info) == STB_LOCAL,
                               .is_indirect = type == STT_GNU_IFUNC,
                               .is_import = is_import};

        g_array_append_val(image->functions, entry);
    }
}

static int compare_entries(const void *first, const void *second)
{
    const struct symbol *a = first, *b = second;

    if (a->address != b->address)
        return COMPARE(a->address, b->address);
    return a->rank != b->rank ? a->rank - b->rank : strcmp(a->name, b->name);
}

/* Removes the duplicates that come from having two symbol tables, and marks the names that two
 * functions share. */
static void remove_duplicates(GArray *functions)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(g_str_hash, g_str_equal);
    struct symbol *entries = (struct symbol *)functions->data;
    guint count = 0;

    for (guint i = 0; i < functions->len; i++) {
        struct symbol *namesake = g_hash_table_lookup(latest, entries[i].name);

        if (namesake && namesake->address == entries[i].address)
            continue;
        if (namesake && !namesake->is_import && !entries[i].is_import)
            namesake->is_ambiguous = entries[i].is_ambiguous = true;
        entries[count] = entries[i];
        if (!namesake || !entries[count].is_import)
            g_hash_table_insert(latest, (char *)entries[count].name, &entries[count]);
        count++;
    }
    g_array_set_size(functions, count);
}

static void share_bindings(GArray *functions)
{
    struct symbol *entries = (struct symbol *)functions->data;

    for (guint first = 0, end = 0; first < functions->len; first = end) {
        bool is_local = true;

        for (; end < functions->len && entries[end].address == entries[first].address; end++)
            is_local &= entries[end].is_local;
        for (guint i = first; i < end; i++)
            entries[i].is_local = is_local;
    }
}

struct image *image_open(const char *path, const char *original_path, GError **error)
{
    Elf *elf = elf_file_open(path, error);

    if (!elf)
        return NULL;

    struct image *image = g_new0(struct image, 1);

    image->elf = elf;
    image->build_id = elf_file_build_id(elf);
    image->debug_data = debug_data_create(elf, original_path ? original_path : path);
    image->inlinings = inlining_index_create(image->debug_data);
    image->full = find_table(elf, SHT_SYMTAB);
    image->dynamic = find_table(elf, SHT_DYNSYM);
    image->dynamic.versions = find_table(elf, SHT_GNU_versym).data;
    image->functions = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    image->strings = g_string_chunk_new(4096);
    g_mutex_init(&image->lock);
    if (!image->full.data && debug_data_separate_file(image->debug_data))
        image->full = find_table(debug_data_separate_file(image->debug_data), SHT_SYMTAB);
    add_functions(image, &image->full);
    add_functions(image, &image->dynamic);
    g_array_sort(image->functions, compare_entries);
    share_bindings(image->functions);
    remove_duplicates(image->functions);
    return image;
}

void image_close(struct image *image)
{
    if (!image)
        return;
    inlining_index_destroy(image->inlinings);
    debug_data_destroy(image->debug_data);
    elf_end(image->elf);
    g_array_unref(image->functions);
    g_string_chunk_free(image->strings);
    g_mutex_clear(&image->lock);
    g_free(image->build_id);
    g_free(image);
}

const char *image_build_id(const struct image *image)
{
    return image->build_id;
}

unsigned image_machine(const struct image *image)
{
    GElf_Ehdr header;

    return gelf_getehdr(image->elf, &header) ? header.e_machine : EM_NONE;
}

struct debug_data *image_debug_data(struct image *image)
{
    return image->debug_data;
}

struct inlining_index *image_inlinings(struct image *image)
{
    return image->inlinings;
}

static int compare_to_address(const void *symbol, const void *address)
{
    return COMPARE(((const struct symbol *)symbol)->address, *(const uint64_t *)address);
}

/* The names of the function that covers `address`, the preferred one first. Returns how many. */
static guint find_entries(const struct image *image, uint64_t address, const struct symbol **found)
{
    const struct symbol *entries = (const struct symbol *)image->functions->data;
    guint end = count_up_to(image->functions, &address, compare_to_address), first = end;
    uint64_t size = 1;

    for (; first > 0 && entries[first - 1].address == entries[end - 1].address; first--)
        size = MAX(size, entries[first - 1].size);
    if (end == 0 || address - entries[first].address >= size)
        return 0;
    *found = &entries[first];
    return end - first;
}

/* A library call is identified by the address of its entry in .dynsym. */
static bool is_in_dynsym(const struct image *image, uint64_t address)
{
    const struct symbol_table *dynamic = &image->dynamic;

    return dynamic->data && address - dynamic->header.sh_addr < dynamic->header.sh_size;
}

static bool find_libcall(struct image *image, uint64_t address, struct symbol *symbol)
{
    const GElf_Shdr *header = &image->dynamic.header;
    uint64_t offset = address - header->sh_addr;
    GElf_Sym entry;

    if (!is_in_dynsym(image, address) || header->sh_entsize == 0)
        return false;
    g_mutex_lock(&image->lock);
    const char *name = read_symbol(image, &image->dynamic, offset / header->sh_entsize, &entry);
    g_mutex_unlock(&image->lock);
    *symbol = (struct symbol){.name = name, .address = address, .is_libcall = true};
    return name && *name;
}

bool image_find_symbol(struct image *image, uint64_t address, struct symbol *symbol)
{
    const struct symbol *entry;

    if (find_libcall(image, address, symbol))
        return true;
    if (find_entries(image, address, &entry) == 0)
        return false;
    *symbol = *entry;
    return true;
}

const char **image_aliases(struct image *image, uint64_t address)
{
    const struct symbol *entries = NULL;
    guint found = find_entries(image, address, &entries), count = MAX(found, 1);
    const char **names = g_new0(const char *, count);

    for (guint i = 1; i < count; i++)
        names[i - 1] = entries[i].name;
    qsort(names, count - 1, sizeof *names, compare_string_pointers);
    return names;
}

GArray *image_list_symbols(struct image *image)
{
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(struct symbol));

    for (guint i = 0; i < image->functions->len; i++) {
        struct symbol symbol = g_array_index(image->functions, struct symbol, i);

        if (!symbol.is_import)
            g_array_append_val(symbols, symbol);
    }
    return symbols;
}

GArray *image_list_variables(struct image *image)
{
    const struct symbol_table *table = image->full.data ? &image->full : &image->dynamic;
    GArray *variables = g_array_new(FALSE, FALSE, sizeof(struct symbol));
    GElf_Sym symbol;
    const char *name;

    g_mutex_lock(&image->lock);
    for (uint64_t i = 0; (name = read_symbol(image, table, i, &symbol)); i++) {
        struct symbol entry = {.name = name, .address = symbol.st_value, .size = symbol.st_size};

        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size > 0 && *name)
            g_array_append_val(variables, entry);
    }
    g_mutex_unlock(&image->lock);
    g_array_sort(variables, compare_entries);
    return variables;
}

GArray *image_list_code(struct image *image)
{
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(struct code_section));
    size_t file_bytes = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(image->elf, &file_bytes);
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS ||
            !(header.sh_flags & SHF_EXECINSTR) || header.sh_offset > file_bytes ||
            header.sh_size > file_bytes - header.sh_offset)
            continue;

        struct code_section code = {header.sh_addr, header.sh_size, file + header.sh_offset};

        g_array_append_val(sections, code);
    }
    return sections;
}

bool image_find_definition(struct image *image, uint64_t address, struct source_line *found)
{
    *found = (struct source_line){0};
    if (is_in_dynsym(image, address))
        return false;
    debug_data_lock(image->debug_data);
    *found = debug_data_find_definition(image->debug_data, address);
    debug_data_unlock(image->debug_data);
    return found->file != NULL;
}

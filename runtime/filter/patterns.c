#include "filter/patterns.h"

#include "common/base/pattern.h"
#include "common/names/short_name.h"
#include "modules/elf_file.h"
#include "process/settings.h"
#include "store/loss.h"
#include "store/store.h"

#include <string.h>

struct pattern {
    const char *text;
    size_t length;
    bool has_matched;
};

/* Functions of one module, by their addresses in its file. */
struct function_set {
    struct hash_table table;
    uint64_t addresses[];
};

static INHERITED struct function_set no_functions;

#define FOR_EACH_PATTERN(pattern, buffer)                                                          \
    for (struct pattern * (pattern) = (buffer).data;                                               \
         (char *)(pattern) < (char *)(buffer).data + (buffer).bytes; (pattern)++)

static struct pattern *name_at(const struct patterns *list, uint32_t number)
{
    return (struct pattern *)list->names.data + number - 1;
}

void patterns_add(const char *text, size_t length, void *data)
{
    struct patterns *list = data;
    struct pattern pattern = {text, length, false};
    bool is_glob = pattern_has_wildcard(text, length);

    list->ran_out_of_memory |=
        !dwell_buffer_append(is_glob ? &list->globs : &list->names, &pattern, sizeof pattern);
}

bool patterns_finish(struct patterns *list, enum dwell_setting setting)
{
    const char *rest = settings.values[setting], *item;
    size_t length;

    while ((item = text_next_item(&rest, DWELL_LIST_SEPARATORS, &length)))
        patterns_add(item, length, list);
    return patterns_index(list);
}

bool patterns_index(struct patterns *list)
{
    size_t count = list->names.bytes / sizeof(struct pattern);

    if (list->ran_out_of_memory || (count > 0 && !hash_table_init(&list->names_by_hash, count)))
        return false;
    for (uint32_t i = 1; i <= count; i++)
        hash_table_add(&list->names_by_hash,
                       hash_string(name_at(list, i)->text, name_at(list, i)->length), i);
    return true;
}

static struct pattern *find_name(const struct patterns *list, const char *name)
{
    size_t length = strlen(name);

    if (list->names.bytes == 0)
        return NULL;
    FOR_EACH_CANDIDATE (number, &list->names_by_hash, hash_string(name, length)) {
        struct pattern *pattern = name_at(list, number);

        if (pattern->length == length && memcmp(pattern->text, name, length) == 0)
            return pattern;
    }
    return NULL;
}

static void note_match(struct pattern *pattern)
{
    if (!pattern->has_matched)
        loss_stop_on_error(store_append(DWELL_RECORD_MATCHED, pattern->text, pattern->length, ""));
    pattern->has_matched = true;
}

/* Tries every pattern, so that none is wrongly reported as having matched nothing. */
static bool matches_name(struct patterns *list, const char *name, bool notes_matches)
{
    struct pattern *exact = find_name(list, name);
    bool has_matched = exact != NULL;

    if (exact && notes_matches)
        note_match(exact);
    FOR_EACH_PATTERN (pattern, list->globs) {
        if (!pattern_bytes_match(pattern->text, pattern->length, name))
            continue;
        if (notes_matches)
            note_match(pattern);
        has_matched = true;
    }
    return has_matched;
}

bool patterns_match_name(struct patterns *list, const char *name)
{
    return matches_name(list, name, true);
}

bool patterns_match_module(struct patterns *list, const struct module *module, bool notes_matches)
{
    bool has_matched = matches_name(list, text_file_name(module->path), notes_matches);

    return matches_name(list, module->path, notes_matches) || has_matched;
}

static bool matches_symbol(struct patterns *list, const char *symbol)
{
    bool has_matched = matches_name(list, symbol, true);
    TEXT(name, DWELL_SHORT_NAME_BYTES);

    /* Demangling is slow, and could tell nothing more about a lone pattern such as "*". */
    if (has_matched && list->globs.bytes + list->names.bytes == sizeof(struct pattern))
        return true;
    dwell_add_short_name(&name, symbol);
    return (strcmp(name.start, symbol) != 0 && matches_name(list, name.start, true)) || has_matched;
}

static void collect_from_table(struct patterns *list, const struct elf_file *file,
                               const ElfW(Shdr) * table, struct dwell_buffer *found)
{
    const ElfW(Sym) *symbols = elf_file_data(file, table);

    for (size_t i = 1; symbols && i < table->sh_size / sizeof *symbols; i++) {
        unsigned type = ELF64_ST_TYPE(symbols[i].st_info);
        /* Events identify a library call by the address of its entry in .dynsym. */
        const uint64_t addresses[] = {symbols[i].st_value, table->sh_addr + i * sizeof *symbols};

        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbols[i].st_value != 0 &&
            matches_symbol(list, elf_file_string(file, table->sh_link, symbols[i].st_name)))
            dwell_buffer_append(found, addresses,
                                table->sh_type == SHT_DYNSYM ? sizeof addresses
                                                             : sizeof *addresses);
    }
}

static void collect_from_file(struct patterns *list, const struct elf_file *file, uint32_t type,
                              struct dwell_buffer *found)
{
    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].sh_type == type)
            collect_from_table(list, file, &file->sections[i], found);
    }
}

static struct function_set *index_addresses(const struct dwell_buffer *found)
{
    struct function_set *set = found->data ? arena_alloc(sizeof *set + found->bytes) : NULL;
    size_t count = found->bytes / sizeof *set->addresses;

    if (!set || !hash_table_init(&set->table, count))
        return &no_functions;
    memcpy(set->addresses, found->data, found->bytes);
    for (uint32_t i = 0; i < count; i++)
        hash_table_add(&set->table, set->addresses[i], i + 1);
    return set;
}

bool function_set_is_empty(const struct function_set *set)
{
    return !set || set == &no_functions;
}

bool function_set_has(const struct function_set *set, uint64_t address)
{
    if (function_set_is_empty(set))
        return false;
    FOR_EACH_CANDIDATE (number, &set->table, address) {
        if (set->addresses[number - 1] == address)
            return true;
    }
    return false;
}

struct function_set *patterns_find_functions(struct patterns *list, const struct module *module)
{
    struct dwell_buffer found = {0};
    struct function_set *set;
    struct elf_file file;

    if (patterns_exist(list) && elf_file_open(module, &file)) {
        collect_from_file(list, &file, SHT_DYNSYM, &found);
        if (module_has_own_events(module))
            elf_file_prefer_debug_file(module, &file);
        collect_from_file(list, &file, SHT_SYMTAB, &found);
        elf_file_close(&file);
    }
    set = index_addresses(&found);
    dwell_buffer_release(&found);
    return set;
}

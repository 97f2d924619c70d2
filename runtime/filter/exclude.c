#include "filter/exclude.h"

#include "common/base/buffer.h"
#include "common/base/pattern.h"
#include "common/names/short_name.h"
#include "modules/elf_file.h"
#include "os/hash_table.h"
#include "process/settings.h"
#include "store/loss.h"
#include "store/store.h"

#include <string.h>

enum { FILE_BYTES_MAX = 256 << 20 };

struct pattern {
    const char *text;
    size_t length;
    bool has_matched;
};

/* The excluded functions of one module, by their addresses in its file. */
struct exclusions {
    struct hash_table table;
    uint64_t addresses[];
};

/* Patterns without wildcards go in `names`, which is hashed because a file from `dwell tune` can
 * list many thousands of them. */
static INHERITED struct dwell_buffer globs, names, module_patterns;
static INHERITED struct hash_table names_by_hash;
static INHERITED struct exclusions no_exclusions;
static INHERITED bool ran_out_of_memory;

#define FOR_EACH_PATTERN(pattern, buffer)                                                          \
    for (struct pattern * (pattern) = (buffer).data;                                               \
         (char *)(pattern) < (char *)(buffer).data + (buffer).bytes; (pattern)++)

static struct pattern *name_at(uint32_t number)
{
    return (struct pattern *)names.data + number - 1;
}

static bool index_names(void)
{
    size_t count = names.bytes / sizeof(struct pattern);

    if (!hash_table_init(&names_by_hash, count))
        return false;
    for (uint32_t i = 1; i <= count; i++)
        hash_table_add(&names_by_hash, hash_string(name_at(i)->text, name_at(i)->length), i);
    return true;
}

static struct pattern *find_name(const char *name, size_t length)
{
    FOR_EACH_CANDIDATE (number, &names_by_hash, hash_string(name, length)) {
        if (name_at(number)->length == length && memcmp(name_at(number)->text, name, length) == 0)
            return name_at(number);
    }
    return NULL;
}

/* `list` is NULL for a function's pattern, which goes in `globs` or `names`. */
static void add_pattern(const char *text, size_t length, void *list)
{
    struct pattern pattern = {text, length, false};

    for (size_t i = 0; i < length && !list; i++)
        list = text[i] == '*' || text[i] == '?' ? &globs : NULL;
    ran_out_of_memory |= !dwell_buffer_append(list ? list : &names, &pattern, sizeof pattern);
}

static bool add_patterns_from(const char *path)
{
    int fd = os_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK);
    struct stat file = {0};
    bool is_readable = fd >= 0 && os_stat_open(fd, &file) == 0 && S_ISREG(file.st_mode) &&
                       file.st_size <= FILE_BYTES_MAX;
    /* The file is copied and not mapped, since the user may rewrite it while the program runs. */
    char *text = is_readable ? arena_alloc((size_t)file.st_size + 1) : NULL;
    long bytes = text ? os_read_at(fd, text, (size_t)file.st_size, 0) : -1;

    os_close(fd);
    if (bytes > 0)
        dwell_split_patterns(text, (size_t)bytes, add_pattern, NULL);
    return bytes >= 0;
}

static const char *next_value(const char **list, size_t *length)
{
    return text_next_item(list, DWELL_LIST_SEPARATORS, length);
}

const char *exclude_start(void)
{
    const char *list, *item;
    size_t length;

    if (!(settings.features & DWELL_FEATURE_FILTER))
        return NULL;
    for (list = settings.values[DWELL_SETTING_EXCLUDE]; (item = next_value(&list, &length));)
        add_pattern(item, length, NULL);
    for (list = settings.values[DWELL_SETTING_MODULE]; (item = next_value(&list, &length));)
        add_pattern(item, length, &module_patterns);
    for (list = settings.values[DWELL_SETTING_EXCLUDE_FROM]; (item = next_value(&list, &length));) {
        TEXT(path, PATH_MAX);

        text_add_bytes(&path, item, length);
        if (!add_patterns_from(path.start))
            return "a file in DWELL_EXCLUDE_FROM cannot be read";
    }
    if (ran_out_of_memory || !index_names())
        return dwell_loss_text(DWELL_LOSS_MEMORY);
    return NULL;
}

static void note_match(struct pattern *pattern)
{
    if (!pattern->has_matched)
        loss_stop_on_error(store_append(DWELL_RECORD_MATCHED, pattern->text, pattern->length, ""));
    pattern->has_matched = true;
}

/* Tries every pattern, so that none is wrongly reported as having matched nothing. */
static bool matches_name(const char *name)
{
    struct pattern *exact = find_name(name, strlen(name));
    bool has_matched = exact != NULL;

    if (exact)
        note_match(exact);
    FOR_EACH_PATTERN (pattern, globs) {
        if (pattern_bytes_match(pattern->text, pattern->length, name)) {
            note_match(pattern);
            has_matched = true;
        }
    }
    return has_matched;
}

static bool matches_symbol(const char *symbol)
{
    bool has_matched = matches_name(symbol);
    TEXT(name, DWELL_SHORT_NAME_BYTES);

    dwell_add_short_name(&name, symbol);
    return (strcmp(name.start, symbol) != 0 && matches_name(name.start)) || has_matched;
}

static bool matches_module(const struct pattern *pattern, const struct module *module)
{
    return pattern_bytes_match(pattern->text, pattern->length, text_file_name(module->path)) ||
           pattern_bytes_match(pattern->text, pattern->length, module->path);
}

bool exclude_covers_module(const struct module *module)
{
    FOR_EACH_PATTERN (pattern, module_patterns) {
        if (matches_module(pattern, module))
            return false;
    }
    return module_patterns.bytes > 0;
}

static void collect_from_table(const struct elf_file *file, const ElfW(Shdr) * table,
                               struct dwell_buffer *found)
{
    const ElfW(Sym) *symbols = elf_file_data(file, table);

    for (size_t i = 1; symbols && i < table->sh_size / sizeof *symbols; i++) {
        unsigned type = ELF64_ST_TYPE(symbols[i].st_info);
        /* Events identify a library call by the address of its entry in .dynsym. */
        const uint64_t addresses[] = {symbols[i].st_value, table->sh_addr + i * sizeof *symbols};

        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbols[i].st_value != 0 &&
            matches_symbol(elf_file_string(file, table->sh_link, symbols[i].st_name)))
            dwell_buffer_append(found, addresses,
                                table->sh_type == SHT_DYNSYM ? sizeof addresses
                                                             : sizeof *addresses);
    }
}

static void collect_from_file(const struct elf_file *file, uint32_t type,
                              struct dwell_buffer *found)
{
    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].sh_type == type)
            collect_from_table(file, &file->sections[i], found);
    }
}

static struct exclusions *index_addresses(const struct dwell_buffer *found)
{
    struct exclusions *exclusions =
        found->data ? arena_alloc(sizeof *exclusions + found->bytes) : NULL;
    size_t count = found->bytes / sizeof *exclusions->addresses;

    if (!exclusions || !hash_table_init(&exclusions->table, count))
        return &no_exclusions;
    memcpy(exclusions->addresses, found->data, found->bytes);
    for (uint32_t i = 0; i < count; i++)
        hash_table_add(&exclusions->table, exclusions->addresses[i], i + 1);
    return exclusions;
}

static bool has_address(const struct exclusions *exclusions, uint64_t address)
{
    if (!exclusions || exclusions == &no_exclusions)
        return false;
    FOR_EACH_CANDIDATE (number, &exclusions->table, address) {
        if (exclusions->addresses[number - 1] == address)
            return true;
    }
    return false;
}

static void find_exclusions(struct module *module)
{
    struct dwell_buffer found = {0};
    struct elf_file file;

    if (atomic_load(&module->exclusions))
        return;
    if (globs.bytes + names.bytes > 0 && elf_file_open(module, &file)) {
        collect_from_file(&file, SHT_DYNSYM, &found);
        if (module->record.flags & DWELL_MODULE_INSTRUMENTED)
            elf_file_prefer_debug_file(module, &file);
        collect_from_file(&file, SHT_SYMTAB, &found);
        elf_file_close(&file);
    }
    /* Pairs with the loads in exclude_is_prepared() and exclude_covers(). */
    atomic_store(&module->exclusions, index_addresses(&found));
    dwell_buffer_release(&found);
}

/* A module without hooks seldom has events, so its symbols are read only at its first event. */
void exclude_prepare_module(struct module *module)
{
    bool is_instrumented = module->record.flags & DWELL_MODULE_INSTRUMENTED;

    FOR_EACH_PATTERN (pattern, module_patterns) {
        if ((is_instrumented || settings.features & DWELL_FEATURE_LIBCALLS) &&
            matches_module(pattern, module))
            note_match(pattern);
    }
    if (settings.features & DWELL_FEATURE_FILTER && is_instrumented &&
        !exclude_covers_module(module))
        find_exclusions(module);
}

bool exclude_is_prepared(uintptr_t address)
{
    struct module *module = modules_find(address, UINT32_MAX);

    return !module || atomic_load(&module->exclusions);
}

void exclude_prepare_address(void *address)
{
    if (!exclude_is_prepared((uintptr_t)address))
        find_exclusions(modules_find((uintptr_t)address, UINT32_MAX));
}

bool exclude_covers(uintptr_t address)
{
    struct module *module = modules_find(address, UINT32_MAX);

    if (!module)
        return module_patterns.bytes > 0;
    return exclude_covers_module(module) ||
           has_address(atomic_load(&module->exclusions), address - module->record.bias);
}

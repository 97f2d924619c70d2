#include "modules/dynamic.h"

#include "arch/arch.h"

#include <string.h>

#define MODULE_BYTES_MAX (UINT64_C(1) << 36)

enum { VERSION_HIDDEN = 0x8000, VERSION_NUMBER_MASK = 0x7fff };

uint64_t dynamic_value(const ElfW(Dyn) * entry, ElfW(Sxword) tag)
{
    while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

static bool could_lie_in(const struct dynamic *dynamic, uintptr_t address)
{
    return address - (uintptr_t)dynamic->entries + MODULE_BYTES_MAX < 2 * MODULE_BYTES_MAX;
}

/* Where the dynamic section is writable, the loader has already added the load bias to some
 * entries. So this takes whichever of the two candidates lies near the module. If both do, the bias
 * is small, and a value below the bias must lack it. That comparison alone would not do, since a
 * module may be linked for any address, and gVisor's vDSO is linked for a negative address. */
const void *dynamic_pointer(const struct dynamic *dynamic, ElfW(Sxword) tag)
{
    uintptr_t value = dynamic_value(dynamic->entries, tag);
    bool lacks_bias = could_lie_in(dynamic, value + dynamic->bias) &&
                      (!could_lie_in(dynamic, value) || (intptr_t)value < (intptr_t)dynamic->bias);

    return (const void *)(value && lacks_bias ? value + dynamic->bias : value);
}

struct dynamic dynamic_read(uintptr_t bias, const ElfW(Dyn) * entries)
{
    struct dynamic dynamic = {.bias = bias, .entries = entries};
    size_t relative = dynamic_value(entries, DT_RELACOUNT);

    dynamic.symbols = dynamic_pointer(&dynamic, DT_SYMTAB);
    dynamic.strings = dynamic_pointer(&dynamic, DT_STRTAB);
    dynamic.gnu_hash = dynamic_pointer(&dynamic, DT_GNU_HASH);
    dynamic.old_hash = dynamic_pointer(&dynamic, DT_HASH);
    dynamic.versions = dynamic_pointer(&dynamic, DT_VERSYM);
    dynamic.soname = dynamic.strings ? dynamic.strings + dynamic_value(entries, DT_SONAME) : "";
    dynamic.data.first = (const ElfW(Rela) *)dynamic_pointer(&dynamic, DT_RELA) + relative;
    dynamic.data.count = dynamic_value(entries, DT_RELASZ) / sizeof(ElfW(Rela)) - relative;
    dynamic.calls.first = dynamic_pointer(&dynamic, DT_JMPREL);
    dynamic.calls.count = dynamic_value(entries, DT_PLTRELSZ) / sizeof(ElfW(Rela));
    return dynamic;
}

struct search {
    const char *name;
    bool (*accept)(const struct dynamic *dynamic, size_t index, const void *data);
    const void *data;
};

static bool is_wanted(const struct dynamic *dynamic, size_t index, const struct search *search)
{
    const ElfW(Sym) *symbol = &dynamic->symbols[index];

    if (symbol->st_shndx == SHN_UNDEF ||
        strcmp(dynamic->strings + symbol->st_name, search->name) != 0)
        return false;
    if (search->accept)
        return search->accept(dynamic, index, search->data);
    return !dynamic->versions || !(dynamic->versions[index] & VERSION_HIDDEN);
}

static const uint32_t *find_buckets(const uint32_t *table)
{
    return table + 4 + (size_t)table[2] * (sizeof(ElfW(Addr)) / sizeof *table);
}

size_t dynamic_symbol_count(const struct dynamic *dynamic)
{
    const uint32_t *table = dynamic->gnu_hash;
    size_t last = 0;

    for (size_t i = 0; table && i < table[0]; i++)
        last = find_buckets(table)[i] > last ? find_buckets(table)[i] : last;
    while (last != 0 && !(find_buckets(table)[table[0] + last - table[1]] & 1))
        last++;
    return last ? last + 1 : 0;
}

static size_t search_gnu_hash(const struct dynamic *dynamic, const struct search *search)
{
    const uint32_t *table = dynamic->gnu_hash, *buckets = find_buckets(table);
    uint32_t hash = 5381;

    for (const char *next = search->name; *next; next++)
        hash = hash * 33 + (unsigned char)*next;
    for (size_t index = table[0] ? buckets[hash % table[0]] : 0; index != 0; index++) {
        uint32_t link = buckets[table[0] + index - table[1]];

        if ((link ^ hash) <= 1 && is_wanted(dynamic, index, search))
            return index;
        if (link & 1)
            break;
    }
    return 0;
}

/* A linear search will do: only old modules lack the GNU hash table, and they are small. */
static size_t search_all(const struct dynamic *dynamic, const struct search *search)
{
    for (size_t index = 1; dynamic->old_hash && index < dynamic->old_hash[1]; index++) {
        if (is_wanted(dynamic, index, search))
            return index;
    }
    return 0;
}

const ElfW(Sym) *
    dynamic_find(const struct dynamic *dynamic, const char *name,
                 bool (*accept)(const struct dynamic *dynamic, size_t index, const void *data),
                 const void *data)
{
    const struct search search = {name, accept, data};
    size_t index =
        dynamic->gnu_hash ? search_gnu_hash(dynamic, &search) : search_all(dynamic, &search);

    return index ? &dynamic->symbols[index] : NULL;
}

void *dynamic_find_function(const struct dynamic *dynamic, const char *name)
{
    const ElfW(Sym) *symbol = dynamic_find(dynamic, name, NULL, NULL);

    if (!symbol || ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return NULL;
    return (void *)(dynamic->bias + symbol->st_value);
}

static const void *advance(const void *entry, size_t bytes)
{
    return bytes ? (const char *)entry + bytes : NULL;
}

const char *dynamic_version(const struct dynamic *dynamic, size_t symbol)
{
    unsigned number = dynamic->versions ? dynamic->versions[symbol] & VERSION_NUMBER_MASK : 0;

    if (number <= VER_NDX_GLOBAL)
        return NULL;
    for (const ElfW(Verneed) *file = dynamic_pointer(dynamic, DT_VERNEED); file;
         file = advance(file, file->vn_next)) {
        for (const ElfW(Vernaux) *needed = advance(file, file->vn_aux); needed;
             needed = advance(needed, needed->vna_next)) {
            if ((needed->vna_other & VERSION_NUMBER_MASK) == number)
                return dynamic->strings + needed->vna_name;
        }
    }
    for (const ElfW(Verdef) *defined = dynamic_pointer(dynamic, DT_VERDEF); defined;
         defined = advance(defined, defined->vd_next)) {
        if (defined->vd_ndx == number)
            return dynamic->strings +
                   ((const ElfW(Verdaux) *)advance(defined, defined->vd_aux))->vda_name;
    }
    return NULL;
}

bool dynamic_has_version(const struct dynamic *dynamic, size_t symbol, const void *wanted)
{
    const char *version = wanted ? dynamic_version(dynamic, symbol) : NULL;

    return !version || strcmp(version, wanted) == 0;
}

bool dynamic_next_import(const struct dynamic *dynamic, size_t *position, struct import *import)
{
    while (*position < dynamic->calls.count + dynamic->data.count) {
        size_t at = (*position)++;
        const ElfW(Rela) *relocation = at < dynamic->calls.count
                                           ? &dynamic->calls.first[at]
                                           : &dynamic->data.first[at - dynamic->calls.count];
        uint32_t type = ELF64_R_TYPE(relocation->r_info);
        size_t symbol = ELF64_R_SYM(relocation->r_info);

        if (type == ARCH_PLT_RELOCATION || type == ARCH_GOT_RELOCATION) {
            *import = (struct import){(void **)(dynamic->bias + relocation->r_offset),
                                      dynamic->strings + dynamic->symbols[symbol].st_name, symbol,
                                      type == ARCH_PLT_RELOCATION};
            return true;
        }
    }
    return false;
}

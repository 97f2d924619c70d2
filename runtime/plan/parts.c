#include "plan/parts.h"

#include "arch/code.h"
#include "os/os.h"
#include "plan/known_names.h"

/* A boundary is a uint64_t. Its high half is an offset in the module, and its low half a kind and
 * an index. Sections are listed first, so they come first among boundaries at one address. */
enum boundary_kind { AT_SECTION, AT_FDE, AT_SYMBOL };
enum { INDEX_BITS = 30, INDEX_MASK = (1 << INDEX_BITS) - 1 };
/* For a symbol, the index is its size and these flags. */
enum { IS_NO_FUNCTION = 1, HAS_OWN_CONVENTION = 2, NEEDS_RETURN_ADDRESS = 4, IS_SANITIZER = 8 };
enum { SYMBOL_FLAG_BITS = 4 };

static void add_boundary(struct survey *survey, struct dwell_buffer *boundaries, uint64_t address,
                         enum boundary_kind kind, uint64_t index)
{
    uint64_t boundary = (address - survey->start) << 32 | (uint64_t)kind << INDEX_BITS | index;

    if (survey_is_code(survey, address) && index <= INDEX_MASK)
        survey_append(survey, boundaries, &boundary, sizeof boundary);
}

static const ElfW(Shdr) * find_table(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].sh_type == type && file->sections[i].sh_offset % 8 == 0 &&
            elf_file_data(file, &file->sections[i]))
            return &file->sections[i];
    }
    return NULL;
}

static enum dwell_patch_reason add_symbols(struct survey *survey, const struct elf_file *file,
                                           const ElfW(Shdr) * table,
                                           struct dwell_buffer *boundaries)
{
    const ElfW(Sym) *first = elf_file_data(file, table);

    for (const ElfW(Sym) *symbol = first; symbol < first + table->sh_size / sizeof *first;
         symbol++) {
        unsigned type = ELF64_ST_TYPE(symbol->st_info);
        enum dwell_patch_reason reason;
        const char *name;

        if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || type == STT_TLS)
            continue;
        name = elf_file_string(file, table->sh_link, symbol->st_name);
        reason = name_rules_out_module(name);
        if (reason != DWELL_PATCH_NONE)
            return reason;
        if (survey_is_code(survey, symbol->st_value))
            survey_mark(survey, symbol->st_value);
        if (type == STT_FUNC || type == STT_GNU_IFUNC)
            add_boundary(survey, boundaries, symbol->st_value, AT_SYMBOL,
                         MIN(symbol->st_size, INDEX_MASK >> SYMBOL_FLAG_BITS) << SYMBOL_FLAG_BITS |
                             (name_is_cold_part(name) || name_is_from_start_files(name)
                                  ? IS_NO_FUNCTION
                                  : 0) |
                             (name_is_of_sanitizer(name) ? IS_SANITIZER : 0) |
                             (name_has_own_convention(name) || !arch_keeps_convention(symbol)
                                  ? HAS_OWN_CONVENTION
                                  : 0) |
                             (name_needs_return_address(name) ? NEEDS_RETURN_ADDRESS : 0));
    }
    return DWELL_PATCH_NONE;
}

static void add_fdes(struct survey *survey, struct dwell_buffer *boundaries)
{
    struct cfi_entry entry;

    /* The first record is a CIE. */
    for (size_t offset = 0; (offset = cfi_next(&survey->cfi, offset)) != 0;) {
        if (cfi_read(&survey->cfi, offset, &entry))
            add_boundary(survey, boundaries, entry.start, AT_FDE, offset);
    }
}

static void take_symbol(struct part *part, uint32_t index)
{
    part->own_bytes = MAX(part->own_bytes, index >> SYMBOL_FLAG_BITS);
    part->is_function |= !(index & IS_NO_FUNCTION);
    part->uses_return_address |= (index & NEEDS_RETURN_ADDRESS) != 0;
    if (index & HAS_OWN_CONVENTION)
        part_leave_alone(part, DWELL_PATCH_NOT_CALLED);
    if (index & IS_SANITIZER)
        part_leave_alone(part, DWELL_PATCH_SANITIZER);
}

static void make_parts(struct survey *survey, const uint64_t *boundaries, size_t count)
{
    struct part *parts = dwell_buffer_extend(&survey->parts, count * sizeof *parts), *part = NULL;
    uint64_t section_end = 0;
    uint32_t section = 0;
    bool is_plt = false;

    survey->lacks_memory |= !parts;
    for (size_t i = 0; parts && i < count; i++) {
        uint64_t start = survey->start + (boundaries[i] >> 32);
        enum boundary_kind kind = (uint32_t)boundaries[i] >> INDEX_BITS;
        uint32_t index = boundaries[i] & INDEX_MASK;

        if (kind == AT_SECTION && start >= section_end) {
            const ElfW(Shdr) *header = &survey->file->sections[index];

            section = index;
            section_end = start + header->sh_size;
            is_plt = strncmp(elf_file_section_name(survey->file, header), ".plt", 4) == 0;
        }
        if (start >= section_end)
            continue;
        if (!part || part->start != start) {
            if (part)
                part->bytes = (uint32_t)MIN(part->bytes, start - part->start);
            part = part ? part + 1 : parts;
            *part = (struct part){.start = start,
                                  .bytes = (uint32_t)(section_end - start),
                                  .section = section,
                                  .is_plt = is_plt};
            survey_mark(survey, start);
        }
        if (kind == AT_FDE)
            part->fde = index;
        else if (kind == AT_SYMBOL && !is_plt)
            take_symbol(part, index);
    }
    survey->parts.bytes = part ? (size_t)(part + 1 - parts) * sizeof *part : 0;
}

enum dwell_patch_reason parts_find(struct survey *survey, const struct elf_file *symbols)
{
    const struct elf_file *code = survey->file;
    const ElfW(Shdr) *table = find_table(symbols, SHT_SYMTAB);
    struct dwell_buffer boundaries = {0};
    enum dwell_patch_reason reason;

    if (elf_file_find_section(code, ".go.buildinfo") || elf_file_find_section(code, ".gopclntab"))
        return DWELL_PATCH_OWN_STACKS;
    if (!table) {
        symbols = code;
        table = find_table(code, SHT_SYMTAB);
        table = table ? table : find_table(code, SHT_DYNSYM);
    }
    if (!table)
        return DWELL_PATCH_NO_SYMBOLS;
    for (size_t i = 0; i < code->section_count; i++) {
        const ElfW(Shdr) *section = &code->sections[i];

        if (section->sh_flags & SHF_EXECINSTR && survey_has_section(survey, section))
            add_boundary(survey, &boundaries, section->sh_addr, AT_SECTION, i);
    }
    reason = add_symbols(survey, symbols, table, &boundaries);
    if (reason == DWELL_PATCH_NONE) {
        add_fdes(survey, &boundaries);
        survey_sort(survey, &boundaries);
        make_parts(survey, boundaries.data, boundaries.bytes / sizeof(uint64_t));
    }
    dwell_buffer_release(&boundaries);
    return reason;
}

#include "plan/survey.h"

#include "os/os.h"
#include "plan/moved_code.h"

bool survey_has_section(const struct survey *survey, const ElfW(Shdr) * section)
{
    return section->sh_flags & SHF_ALLOC && section->sh_size > 0 &&
           section->sh_addr + section->sh_size > section->sh_addr &&
           elf_file_data(survey->file, section);
}

static size_t mark_bytes(const struct survey *survey)
{
    return (survey->end - survey->start) / 8 + 1;
}

enum dwell_patch_reason survey_init(struct survey *survey, const struct elf_file *file)
{
    const ElfW(Shdr) *frames = elf_file_find_section(file, ".eh_frame");

    *survey = (struct survey){.file = file,
                              .start = UINT64_MAX,
                              .code_start = UINT64_MAX,
                              .is_fixed = file->header->e_type == ET_EXEC};
    for (size_t i = 0; i < file->section_count; i++) {
        const ElfW(Shdr) *section = &file->sections[i];

        if (!survey_has_section(survey, section))
            continue;
        survey->start = MIN(survey->start, section->sh_addr);
        survey->end = MAX(survey->end, section->sh_addr + section->sh_size);
        if (section->sh_flags & SHF_EXECINSTR) {
            survey->code_start = MIN(survey->code_start, section->sh_addr);
            survey->code_end = MAX(survey->code_end, section->sh_addr + section->sh_size);
        }
    }
    if (survey->code_end == 0 || survey->end - survey->start > UINT32_MAX)
        return DWELL_PATCH_UNREADABLE;
    if (frames)
        survey->cfi = (struct cfi){.data = elf_file_data(file, frames),
                                   .bytes = frames->sh_size,
                                   .address = frames->sh_addr};
    survey->marks = os_map(mark_bytes(survey));
    return survey->marks ? DWELL_PATCH_NONE : DWELL_PATCH_NO_MEMORY;
}

void survey_release(struct survey *survey)
{
    if (survey->marks)
        os_unmap(survey->marks, mark_bytes(survey));
    dwell_buffer_release(&survey->parts);
    dwell_buffer_release(&survey->exits);
    dwell_buffer_release(&survey->calls);
}

static struct cursor rest_of(const struct survey *survey, const ElfW(Shdr) * section,
                             uint64_t address)
{
    uint64_t offset = address - section->sh_addr;

    return cursor_over(survey->file->bytes + section->sh_offset + offset,
                       section->sh_size - offset);
}

struct cursor survey_code(const struct survey *survey, const struct part *part)
{
    return rest_of(survey, &survey->file->sections[part->section], part->start);
}

struct cursor survey_data(const struct survey *survey, uint64_t address)
{
    for (size_t i = 0; i < survey->file->section_count; i++) {
        const ElfW(Shdr) *section = &survey->file->sections[i];

        if (address - section->sh_addr < section->sh_size && survey_has_section(survey, section))
            return rest_of(survey, section, address);
    }
    return cursor_over(NULL, 0);
}

struct part *survey_find_part(const struct survey *survey, uint64_t address)
{
    struct part *first = survey_parts(survey);
    size_t count = survey_part_count(survey);

    for (; count > 1; count -= count / 2)
        first += first[count / 2].start <= address ? count / 2 : 0;
    return count > 0 && address - first->start < first->bytes ? first : NULL;
}

void survey_append(struct survey *survey, struct dwell_buffer *list, const void *item, size_t bytes)
{
    survey->lacks_memory |= !dwell_buffer_append(list, item, bytes);
}

void survey_sort(struct survey *survey, struct dwell_buffer *list)
{
    size_t count = list->bytes / sizeof(uint64_t);
    struct dwell_buffer other = {0};

    if (!dwell_buffer_extend(&other, list->bytes)) {
        survey->lacks_memory = true;
        list->bytes = 0;
        return;
    }
    for (unsigned shift = 32; shift < 64 && (survey->end - survey->start) >> (shift - 32);
         shift += 8) {
        const struct dwell_buffer unsorted = *list;
        const uint64_t *from = unsorted.data;
        uint32_t places[256 + 1] = {0};

        for (size_t i = 0; i < count; i++)
            places[(from[i] >> shift & 255) + 1]++;
        for (size_t digit = 1; digit < 256; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)other.data)[places[from[i] >> shift & 255]++] = from[i];
        *list = other;
        other = unsorted;
    }
    dwell_buffer_release(&other);
}

static void add_exit(struct survey *survey, const struct part *from, uint64_t target, bool is_slot)
{
    const struct exit exit = {target, (uint32_t)(from - survey_parts(survey)), 0, is_slot};

    survey_append(survey, &survey->exits, &exit, sizeof exit);
}

void survey_add_jump(struct survey *survey, struct part *from, uint64_t target)
{
    survey_mark(survey, target);
    /* Only the first instructions can be the head of a loop that passes the patch. */
    if (target - from->start >= from->bytes || target - from->start <= PATCH_START_MAX)
        add_exit(survey, from, target, false);
}

void survey_add_call(struct survey *survey, const struct part *from, uint64_t address,
                     uint64_t target)
{
    uint64_t offset = address - from->start;
    uint32_t narrow = (uint32_t)address;

    /* Only in a function is it certain where instructions begin. Its first may be overwritten. */
    if (from->is_entry && from->reason != DWELL_PATCH_UNDECODABLE && offset >= PATCH_END_MAX &&
        offset < from->own_bytes &&
        (target == from->start || target - from->start >= from->bytes) && narrow == address)
        survey_append(survey, &survey->calls, &narrow, sizeof narrow);
}

void survey_add_jump_through(struct survey *survey, struct part *from, uint64_t slot)
{
    add_exit(survey, from, slot, true);
}

/* The planner divides the code into parts, scans each, and follows the jumps between them. Only
 * then does it know whether anything leads into a function's first instructions. */
#include "plan/planner.h"

#include "os/os.h"
#include "plan/known_names.h"
#include "plan/parts.h"
#include "plan/scan.h"

enum { NOWHERE = UINT32_MAX, NEEDS_RETURN_ADDRESS = UINT32_MAX - 1 };

static void scan_parts(struct survey *survey, struct scan *scan)
{
    struct part *parts = survey_parts(survey);
    struct cfi_entry frame = {0};

    for (size_t i = 0; i < survey_part_count(survey); i++) {
        struct part *part = &parts[i];
        bool is_within_frame = part->start < frame.end;

        if (part->fde && cfi_read(&survey->cfi, part->fde, &frame)) {
            part->own_bytes = (uint32_t)MIN(frame.end - frame.start, UINT32_MAX);
            part->is_entry = part->is_function && cfi_begins_as_called(&frame);
        } else if (is_within_frame && i > 0) {
            /* Assembly with several entries runs on from one into the next. */
            survey_add_jump(survey, part - 1, part->start);
        } else {
            part_leave_alone(part, DWELL_PATCH_NO_UNWIND_INFO);
        }
        if (part->is_entry)
            part->owner = (uint32_t)i + 1;
        else
            part_leave_alone(part, DWELL_PATCH_NOT_CALLED);
        if (!part->is_plt)
            scan_part(scan, part, &frame);
    }
}

/* Marks the code that relocations point to. Adds to `slots` the words of the GOT that matter to a
 * tail call: each as its offset in the high half, and a part's index in the low half. */
static void read_relocations(struct survey *survey, const ElfW(Shdr) * section,
                             struct dwell_buffer *slots)
{
    const struct elf_file *file = survey->file;
    const ElfW(Shdr) *table =
        &file->sections[section->sh_link < file->section_count ? section->sh_link : 0];
    const char *symbols = elf_file_data(file, table), *data = elf_file_data(file, section);
    ElfW(Rela) relocation;

    for (size_t at = 0; at + sizeof relocation <= section->sh_size; at += sizeof relocation) {
        ElfW(Sym) symbol = {0};
        const struct part *part;
        const char *name;
        uint64_t index, type, target, slot;

        __builtin_memcpy(&relocation, data + at, sizeof relocation);
        index = ELF64_R_SYM(relocation.r_info);
        type = ELF64_R_TYPE(relocation.r_info);
        if (index > 0 && symbols && index < table->sh_size / sizeof symbol)
            __builtin_memcpy(&symbol, symbols + index * sizeof symbol, sizeof symbol);
        target = symbol.st_value + (uint64_t)relocation.r_addend;
        if (survey_is_code(survey, target) && ELF64_ST_TYPE(symbol.st_info) != STT_TLS)
            survey_mark(survey, target);
        slot = (relocation.r_offset - survey->start) << 32;
        if (type != ARCH_PLT_RELOCATION && type != ARCH_GOT_RELOCATION)
            continue;
        name = elf_file_string(file, table->sh_link, symbol.st_name);
        survey->may_change_own_code |= strcmp(name, "mprotect") == 0;
        if (name_needs_return_address(name))
            slot |= NEEDS_RETURN_ADDRESS;
        else if (symbol.st_shndx != SHN_UNDEF && (part = survey_find_part(survey, target)))
            slot |= (uint64_t)(part - survey_parts(survey));
        else
            continue;
        survey_append(survey, slots, &slot, sizeof slot);
    }
}

static uint32_t find_slot(const struct survey *survey, const struct dwell_buffer *slots,
                          uint64_t address)
{
    const uint64_t *first = slots->data, offset = address - survey->start;
    size_t count = slots->bytes / sizeof *first;

    for (; count > 1; count -= count / 2)
        first += first[count / 2] >> 32 <= offset ? count / 2 : 0;
    return count > 0 && *first >> 32 == offset ? (uint32_t)*first : NOWHERE;
}

static void resolve_exits(struct survey *survey, struct scan *scan,
                          const struct dwell_buffer *slots)
{
    struct exit *exits = survey->exits.data;
    struct part *parts = survey_parts(survey);

    for (size_t i = 0; i < survey->exits.bytes / sizeof *exits; i++) {
        struct exit *exit = &exits[i];
        const struct part *to = survey_find_part(survey, exit->target);

        if (to && to->is_plt && !exit->is_through_slot) {
            exit->target = scan_plt_entry(scan, exit->target);
            exit->is_through_slot = true;
        }
        if (exit->is_through_slot)
            exit->to = find_slot(survey, slots, exit->target);
        else
            exit->to = to ? (uint32_t)(to - parts) : NOWHERE;
        if (exit->to == NEEDS_RETURN_ADDRESS) {
            parts[exit->from].uses_return_address = true;
            exit->to = NOWHERE;
        }
    }
}

/* Code that is jumped to has the return address of the code that jumps, and belongs to the same
 * function unless it is an entry. Returns whether that is news. */
static bool follow_exit(struct part *parts, const struct exit *exit)
{
    struct part *from = &parts[exit->from], *to = &parts[exit->to];
    bool passes_use = to->uses_return_address && !from->uses_return_address;
    bool passes_owner = from->owner && !to->owner && !exit->is_through_slot;

    from->uses_return_address |= passes_use;
    if (passes_owner)
        to->owner = from->owner;
    return passes_use || passes_owner;
}

static void follow_exits(struct survey *survey, struct scan *scan)
{
    const struct exit *exits = survey->exits.data;
    size_t count = survey->exits.bytes / sizeof *exits;
    struct part *parts = survey_parts(survey);

    /* Going both ways follows a long chain in one round, whichever way it points. */
    for (bool has_news = true; has_news;) {
        has_news = false;
        for (size_t i = 0; i < 2 * count; i++) {
            const struct exit *exit = &exits[i < count ? i : 2 * count - 1 - i];

            has_news |= exit->to != NOWHERE && follow_exit(parts, exit);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const struct exit *exit = &exits[i];

        if (exit->to == NOWHERE && exit->is_through_slot && parts[exit->from].owner)
            parts[parts[exit->from].owner - 1].jumps_out = true;
        if (exit->to != NOWHERE && !exit->is_through_slot &&
            parts[exit->from].owner == exit->to + 1 &&
            exit->target - parts[exit->to].start <= scan_patch_start(scan, &parts[exit->to]))
            part_leave_alone(&parts[exit->to], DWELL_PATCH_LOOP_AT_ENTRY);
    }
}

static void list_functions(struct survey *survey, struct scan *scan, struct plan *plan)
{
    const struct part *parts = survey_parts(survey);
    struct planned_function *function;

    for (size_t i = 0; i < survey_part_count(survey); i++)
        plan->count += parts[i].is_function;
    /* A test framework may replace a function by writing a jump at its entry, which every call must
     * then pass. */
    plan->call_count = survey->may_change_own_code ? 0 : survey->calls.bytes / sizeof *plan->calls;
    survey->lacks_memory |= !plan_allocate(plan);
    function = plan->memory.data;
    if (function && plan->call_count > 0)
        memcpy(function + plan->count, survey->calls.data, survey->calls.bytes);
    for (size_t i = 0; function && i < survey_part_count(survey); i++) {
        const struct part *part = &parts[i];

        if (!part->is_function)
            continue;
        memset(function, 0, sizeof *function);
        function->address = part->start;
        function->jumps_out = part->jumps_out;
        function->reason = part->reason ? part->reason : scan_entry(scan, part, &function->moved);
        if (function->reason != DWELL_PATCH_NONE)
            function->moved = (struct moved_code){0};
        else if (part->uses_return_address)
            function->reason = DWELL_PATCH_READS_RETURN_ADDRESS;
        function++;
    }
}

static void plan_parts(struct survey *survey, struct scan *scan, struct plan *plan)
{
    struct dwell_buffer slots = {0};

    scan_parts(survey, scan);
    for (size_t i = 0; i < survey->file->section_count; i++) {
        const ElfW(Shdr) *section = &survey->file->sections[i];

        if (section->sh_type == SHT_RELA && survey_has_section(survey, section))
            read_relocations(survey, section, &slots);
    }
    scan_tables(scan);
    survey_sort(survey, &slots);
    resolve_exits(survey, scan, &slots);
    dwell_buffer_release(&slots);
    follow_exits(survey, scan);
    list_functions(survey, scan, plan);
}

void planner_make(const struct elf_file *code, const struct elf_file *symbols, struct plan *plan)
{
    struct survey survey;
    struct scan *scan = NULL;

    *plan = (struct plan){.reason = survey_init(&survey, code)};
    if (plan->reason == DWELL_PATCH_NONE)
        plan->reason = parts_find(&survey, symbols);
    if (plan->reason == DWELL_PATCH_NONE)
        plan->reason = scan_create(&survey, &scan);
    if (plan->reason == DWELL_PATCH_NONE) {
        plan_parts(&survey, scan, plan);
        scan_destroy(scan);
    }
    /* Sections are no more than hints: the loader goes by the segments. */
    if (survey.lacks_memory || !plan_is_valid(plan, code))
        plan_clear(plan, survey.lacks_memory ? DWELL_PATCH_NO_MEMORY : DWELL_PATCH_UNREADABLE);
    survey_release(&survey);
}

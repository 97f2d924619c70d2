/* The patch is one instruction, so nothing can lead into its middle, and no marks are needed. */
#include "plan/scan.h"

#include "os/os.h"
#include "plan/encodings_aarch64.h"

#define A64_BTI 0xd503241fU
#define A64_BTI_MASK 0xffffff3fU
#define A64_XPACLRI 0xd50320ffU

enum { SHADOW_STACK_POINTER = 18, PLT_INSTRUCTIONS_MAX = 6 };

struct scan {
    struct survey *survey;
};

enum dwell_patch_reason scan_create(struct survey *survey, struct scan **scan)
{
    *scan = os_map(sizeof **scan);
    if (!*scan)
        return DWELL_PATCH_NO_MEMORY;
    (*scan)->survey = survey;
    return DWELL_PATCH_NONE;
}

void scan_destroy(struct scan *scan)
{
    os_unmap(scan, sizeof *scan);
}

static uint32_t word_at(const uint8_t *code, size_t offset)
{
    uint32_t word;

    __builtin_memcpy(&word, code + offset, sizeof word);
    return word;
}

static uint64_t scaled_offset(uint32_t load)
{
    return (load >> 10 & 0xfff) * sizeof(uint64_t);
}

enum link_use { LINK_UNUSED, LINK_SAVED, LINK_RESTORED, LINK_READ, LINK_WRITTEN };

static enum link_use link_use_of_access(uint32_t word)
{
    bool is_pair = (word & 0x38000000) == 0x28000000, is_vector = word >> 26 & 1;
    bool is_load = is_pair ? word >> 22 & 1 : word >> 22 & 3;
    bool is_stack = a64_base(word) == A64_SP || a64_base(word) == SHADOW_STACK_POINTER;

    if (a64_base(word) == A64_LINK && a64_kind_of(word) != A64_IS_LITERAL)
        return LINK_READ;
    if (is_vector || (a64_target(word) != A64_LINK && !(is_pair && (word >> 10 & 31) == A64_LINK)))
        return LINK_UNUSED;
    if (is_load)
        return is_stack ? LINK_RESTORED : LINK_WRITTEN;
    return is_stack ? LINK_SAVED : LINK_READ;
}

/* What a load, a store or integer arithmetic does with x30. */
static enum link_use link_use_of(uint32_t word)
{
    bool has_immediate = (word & 0x1c000000) == 0x10000000;
    bool has_registers = (word & 0x0e000000) == 0x0a000000;
    bool has_source = has_registers || ((word >> 23 & 7) > 1 && (word >> 23 & 7) != 5);

    if ((word & 0x0a000000) == 0x08000000)
        return link_use_of_access(word);
    if (!has_immediate && !has_registers)
        return LINK_UNUSED;
    if ((has_source && a64_base(word) == A64_LINK) ||
        (has_registers && (word >> 16 & 31) == A64_LINK))
        return LINK_READ;
    return a64_target(word) == A64_LINK ? LINK_WRITTEN : LINK_UNUSED;
}

/* Once it has saved x30, a compiler may use the register for anything. `is_in_link` says whether it
 * has not yet done so. */
static bool uses_link(uint32_t word, uint64_t address, struct cfi_entry *frame, bool *is_in_link)
{
    enum link_use use = link_use_of(word);
    bool is_unsaved;

    if (use == LINK_UNUSED)
        return word == A64_XPACLRI;
    is_unsaved = cfi_row_at(frame, address)->return_rule == CFI_IN_REGISTER;
    if (use == LINK_RESTORED || use == LINK_WRITTEN) {
        *is_in_link = false;
        return use == LINK_WRITTEN && is_unsaved;
    }
    *is_in_link |= is_unsaved;
    return *is_in_link && (use == LINK_READ || !is_unsaved);
}

/* Whether it loads or stores the saved return address with another register, or switches stacks. */
static bool uses_saved_link(uint32_t word, uint64_t address, struct cfi_entry *frame)
{
    bool is_access = (word & 0xff800000) == 0xf9000000 && a64_target(word) != A64_LINK &&
                     a64_base(word) >= CFI_FRAME_POINTER;
    bool sets_sp = (word & 0xff00001f) == (A64_ADD | A64_SP) && a64_base(word) < A64_FIRST_KEPT;
    const struct cfi_row *row;

    if (!is_access && !sets_sp)
        return false;
    row = cfi_row_at(frame, address);
    if (sets_sp)
        return row->cfa_register == CFI_STACK_POINTER;
    return row->cfa_register == a64_base(word) && row->return_rule == CFI_IN_FRAME &&
           scaled_offset(word) == (uint64_t)row->cfa_offset + (uint64_t)row->return_offset;
}

void scan_part(struct scan *scan, struct part *part, struct cfi_entry *frame)
{
    const uint8_t *code = survey_code(scan->survey, part).next;
    struct a64_registers held = {0};
    bool is_in_link = false;

    for (size_t offset = 0; offset + A64_BYTES <= part->bytes; offset += A64_BYTES) {
        uint32_t word = word_at(code, offset);
        uint64_t address = part->start + offset;

        switch (a64_kind_of(word)) {
        case A64_IS_JUMP:
        case A64_IS_BRANCH:
        case A64_IS_TEST:
            survey_add_jump(scan->survey, part, a64_destination(word, address));
            break;
        case A64_IS_CALL:
            is_in_link = false;
            if ((word & A64_B_MASK) == A64_BL)
                survey_add_call(scan->survey, part, address,
                                address + a64_signed(word, 0, 26) * A64_BYTES);
            break;
        case A64_IS_INDIRECT_JUMP:
            if ((word & A64_BR_MASK) == A64_BR && held.has_slot >> a64_base(word) & 1)
                survey_add_jump_through(scan->survey, part, held.slots[a64_base(word)]);
            else if ((word & A64_BR_MASK) == A64_RET && a64_base(word) != A64_LINK)
                part->uses_return_address = true;
            break;
        default:
            if (offset < part->own_bytes && (uses_link(word, address, frame, &is_in_link) ||
                                             uses_saved_link(word, address, frame)))
                part->uses_return_address = true;
        }
        a64_follow(&held, address, word);
    }
}

void scan_tables(struct scan *scan __attribute__((unused)))
{
}

uint64_t scan_plt_entry(struct scan *scan, uint64_t address)
{
    const struct cursor code = survey_data(scan->survey, address);
    size_t bytes = MIN(cursor_left(&code), (size_t)PLT_INSTRUCTIONS_MAX * A64_BYTES);
    struct a64_registers held = {0};

    for (size_t offset = 0; offset + A64_BYTES <= bytes; offset += A64_BYTES) {
        uint32_t word = word_at(code.next, offset);

        if ((word & A64_BR_MASK) == A64_BR)
            return held.slots[a64_base(word)];
        a64_follow(&held, address + offset, word);
    }
    return 0;
}

static uint32_t first_word(const struct scan *scan, const struct part *part)
{
    return part->bytes >= A64_BYTES ? word_at(survey_code(scan->survey, part).next, 0) : 0;
}

/* An indirect call may only land on one of these. */
uint8_t scan_patch_start(struct scan *scan, const struct part *part)
{
    uint32_t first = first_word(scan, part);

    return (first & A64_BTI_MASK) == A64_BTI || first == A64_PACIASP || first == A64_PACIBSP
               ? A64_BYTES
               : 0;
}

enum dwell_patch_reason scan_entry(struct scan *scan, const struct part *part,
                                   struct moved_code *moved)
{
    uint32_t first = first_word(scan, part);

    moved->start = scan_patch_start(scan, part);
    moved->bytes = A64_BYTES;
    moved->signing_key = first == A64_PACIASP ? KEY_A : first == A64_PACIBSP ? KEY_B : KEY_NONE;
    if ((size_t)moved->start + A64_BYTES > MIN(part->bytes, part->own_bytes))
        return DWELL_PATCH_TOO_SHORT;
    if (part->start % A64_BYTES != 0)
        return DWELL_PATCH_UNDECODABLE;
    memcpy(moved->original, survey_code(scan->survey, part).next + moved->start, A64_BYTES);
    return moved_code_is_valid(moved) ? DWELL_PATCH_NONE : DWELL_PATCH_UNMOVABLE;
}

uintptr_t scan_branch_out(uintptr_t start, uintptr_t end)
{
    for (uintptr_t at = start; at + A64_BYTES <= end; at += A64_BYTES) {
        uint32_t word = word_at((const uint8_t *)at, 0);
        enum a64_kind kind = a64_kind_of(word);
        uintptr_t target = a64_destination(word, at);

        if ((kind == A64_IS_JUMP || kind == A64_IS_BRANCH || kind == A64_IS_TEST) &&
            (target < start || target >= end))
            return target;
    }
    return 0;
}

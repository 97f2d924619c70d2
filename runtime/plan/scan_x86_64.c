#include "plan/scan.h"

#include "plan/shapes_x86_64.h"
#include "plan/zydis.h"

enum { JUMP_BYTES = 5, INT3 = 0xcc, PLT_INSTRUCTIONS_MAX = 3 };

/* Data whose address a part takes. It may be a table of distances to code. */
struct table {
    uint64_t address;
    struct part *user;
    uint64_t label; /* An address within the part that it has taken too, or 0. */
};

struct scan {
    struct survey *survey;
    struct shapes shapes;
    struct dwell_buffer tables;
};

enum dwell_patch_reason scan_create(struct survey *survey, struct scan **scan)
{
    enum dwell_patch_reason reason = zydis_load();

    if (reason)
        return reason;
    *scan = os_map(sizeof **scan);
    if (!*scan)
        return DWELL_PATCH_NO_MEMORY;
    (*scan)->survey = survey;
    if (shapes_init(&(*scan)->shapes))
        return DWELL_PATCH_NONE;
    scan_destroy(*scan);
    return DWELL_PATCH_NO_MEMORY;
}

void scan_destroy(struct scan *scan)
{
    shapes_release(&scan->shapes);
    dwell_buffer_release(&scan->tables);
    os_unmap(scan, sizeof *scan);
}

/* Compilers add or `or` zero to the top of the stack as a memory barrier, or to probe the stack. */
static bool changes_nothing(const uint8_t *code, size_t bytes)
{
    ZydisDecodedInstruction in;

    return zydis_decode(code, bytes, &in, NULL) && in.raw.imm[0].size > 0 &&
           in.raw.imm[0].value.u == 0 &&
           (in.mnemonic == ZYDIS_MNEMONIC_OR || in.mnemonic == ZYDIS_MNEMONIC_ADD);
}

static inline bool uses_return_address(shape_t shape, const uint8_t *code,
                                       const struct cfi_row *row)
{
    enum shape_kind kind = shape_kind(shape);
    unsigned base = kind == SHAPE_AT_RBP ? CFI_FRAME_POINTER : CFI_STACK_POINTER;
    uint64_t offset = shape_field(shape, code);

    /* A function that keeps no other pointer to its frame will return on another stack. */
    if (kind == SHAPE_SETS_RSP)
        return row->cfa_register == CFI_STACK_POINTER;
    /* After GCC has realigned the stack, it reads the copy that it has made above the frame. */
    if (row->cfa_register == CFI_EXPRESSION)
        return kind == SHAPE_AT_RBP && offset == 8;
    return row->cfa_register == base && (uint64_t)row->cfa_offset - 1 - offset < 8 &&
           !changes_nothing(code, shape_bytes(shape));
}

static void take_address(struct scan *scan, struct part *part, uint64_t address, uint64_t *label)
{
    const struct table table = {address, part, 0};

    survey_mark(scan->survey, address);
    if (address - part->start < part->bytes)
        *label = address;
    else if (address % sizeof(int32_t) == 0 && !survey_is_code(scan->survey, address))
        survey_append(scan->survey, &scan->tables, &table, sizeof table);
}

static void take_constant(struct scan *scan, struct part *part, uint64_t constant, uint64_t *label)
{
    if (survey_is_code(scan->survey, constant))
        take_address(scan, part, constant, label);
}

void scan_part(struct scan *scan, struct part *part, struct cfi_entry *frame)
{
    struct survey *survey = scan->survey;
    const struct cursor section = survey_code(survey, part);
    const uint8_t *code = section.next, *end = code + part->bytes;
    const uint64_t bias = part->start - (uintptr_t)code;
    const shape_t constants = survey->is_fixed ? SHAPE_ENDS_IN_IMM32 : 0;
    size_t first_table = scan->tables.bytes / sizeof(struct table);
    uint64_t label = 0;

    for (shape_t shape; code < end; code += MAX(shape_bytes(shape), 1)) {
        uint64_t address = bias + (uintptr_t)code, next;

        shape = shapes_find(&scan->shapes, code, (size_t)(section.end - code));
        next = address + shape_bytes(shape);
        if (unlikely(!shape) && address - part->start < part->own_bytes)
            part_leave_alone(part, DWELL_PATCH_UNDECODABLE);
        if (shape & constants) {
            uint32_t constant;

            __builtin_memcpy(&constant, code + shape_bytes(shape) - 4, sizeof constant);
            take_constant(scan, part, constant, &label);
        }
        switch (shape_kind(shape)) {
        case SHAPE_WIDE_CONSTANT:
            if (survey->is_fixed)
                take_constant(scan, part, shape_field(shape, code), &label);
            break;
        case SHAPE_RELATIVE_ADDRESS:
            take_address(scan, part, next + shape_field(shape, code), &label);
            break;
        case SHAPE_BRANCH ... SHAPE_JUMP:
            survey_add_jump(survey, part, next + shape_field(shape, code));
            if (shape_bytes(shape) == JUMP_BYTES)
                survey_add_call(survey, part, address, next + shape_field(shape, code));
            break;
        case SHAPE_CALL:
            /* A linker puts a prefix before a call that it has made direct. */
            survey_add_call(survey, part, next - JUMP_BYTES, next + shape_field(shape, code));
            survey_mark(survey, next + shape_field(shape, code));
            break;
        case SHAPE_INDIRECT_JUMP:
            if (shape_field_size(shape) != FIELD_NONE)
                survey_add_jump_through(survey, part, next + shape_field(shape, code));
            break;
        case SHAPE_SETS_RSP ... SHAPE_AT_RBP:
            if (uses_return_address(shape, code, cfi_row_at(frame, address)))
                part->uses_return_address = true;
            break;
        default:
            break;
        }
    }
    for (size_t i = first_table; label && i < scan->tables.bytes / sizeof(struct table); i++)
        ((struct table *)scan->tables.data)[i].label = label;
}

/* Returns false if `target` cannot be a case of a switch in `user`. */
static bool follow_case(struct survey *survey, struct part *user, uint64_t target)
{
    const struct part *part;

    if (!survey_is_code(survey, target))
        return target == survey->code_end;
    part = target - user->start < user->bytes ? user : survey_find_part(survey, target);
    if (!part)
        return true;
    if (part == user || !part->is_entry || !user->is_entry) {
        survey_add_jump(survey, user, target);
        return true;
    }
    /* A case that cannot happen may lead to the very end of the part before. */
    return target == part->start;
}

/* A table's length is not known. It ends before other data that is referred to, or with the first
 * entry that leads to no code or into another function. */
static void follow_table(struct survey *survey, const struct table *table, uint64_t base)
{
    struct cursor entries = survey_data(survey, table->address);
    uint64_t at = table->address;
    int32_t distance;

    /* The base has been marked already. If it is the function's own address, zeros are no sign of a
     * loop. */
    do {
        if (!cursor_copy(&entries, &distance, sizeof distance) ||
            (distance != 0 && !follow_case(survey, table->user, base + (uint64_t)distance)))
            return;
    } while (!survey_is_marked(survey, at += sizeof distance));
}

/* Tables of absolute addresses, as for a computed goto, need no code to point at their start. In a
 * position-independent module they are writable, since the loader relocates them. */
static void mark_pointers(struct survey *survey, const ElfW(Shdr) * section)
{
    const char *data = elf_file_data(survey->file, section);
    uint64_t word;

    if (section->sh_flags & SHF_EXECINSTR || !(survey->is_fixed || section->sh_flags & SHF_WRITE))
        return;
    for (size_t at = -section->sh_addr % 8; at + sizeof word <= section->sh_size; at += 8) {
        __builtin_memcpy(&word, data + at, sizeof word);
        if (survey_is_code(survey, word))
            survey_mark(survey, word);
    }
}

void scan_tables(struct scan *scan)
{
    const struct elf_file *file = scan->survey->file;
    const struct table *tables = scan->tables.data;

    for (size_t i = 0; i < file->section_count; i++) {
        if (file->sections[i].sh_type == SHT_PROGBITS &&
            survey_has_section(scan->survey, &file->sections[i]))
            mark_pointers(scan->survey, &file->sections[i]);
    }
    for (size_t i = 0; i < scan->tables.bytes / sizeof *tables; i++) {
        follow_table(scan->survey, &tables[i], tables[i].address);
        /* A computed goto may add the entry to a label. */
        if (tables[i].label)
            follow_table(scan->survey, &tables[i], tables[i].label);
    }
}

uint64_t scan_plt_entry(struct scan *scan, uint64_t address)
{
    struct cursor code = survey_data(scan->survey, address);

    for (unsigned i = 0; i < PLT_INSTRUCTIONS_MAX; i++) {
        shape_t shape = shapes_find(&scan->shapes, code.next, cursor_left(&code));

        address += shape_bytes(shape);
        if (shape_kind(shape) == SHAPE_INDIRECT_JUMP)
            return address + shape_field(shape, code.next);
        code.next += shape_bytes(shape);
    }
    return 0;
}

uint8_t scan_patch_start(struct scan *scan, const struct part *part)
{
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};

    return part->bytes >= sizeof endbr64 &&
                   memcmp(survey_code(scan->survey, part).next, endbr64, sizeof endbr64) == 0
               ? sizeof endbr64
               : 0;
}

/* Returns false if the instruction cannot be moved. */
static bool describe(shape_t shape, const uint8_t *code, struct moved_instruction *moved)
{
    bool has_field = shape_field_size(shape) != FIELD_NONE;

    *moved = (struct moved_instruction){MOVED_PLAIN, (uint8_t)shape_bytes(shape),
                                        (uint8_t)shape_field_offset(shape)};
    switch (shape_kind(shape)) {
    case SHAPE_RELATIVE_DATA:
    case SHAPE_RELATIVE_ADDRESS:
        moved->kind = MOVED_RELATIVE;
        return true;
    case SHAPE_INDIRECT_JUMP:
        moved->kind = has_field ? MOVED_RELATIVE : MOVED_PLAIN;
        return true;
    case SHAPE_INDIRECT_CALL:
        moved->kind = has_field ? MOVED_RELATIVE_CALL : MOVED_INDIRECT_CALL;
        return true;
    case SHAPE_BRANCH:
        moved->kind = MOVED_BRANCH;
        return has_field;
    case SHAPE_JUMP:
        moved->kind = MOVED_JUMP;
        return has_field;
    case SHAPE_CALL:
        moved->kind = MOVED_CALL;
        return has_field;
    case SHAPE_UNMOVABLE:
    case SHAPE_UNMOVABLE_BRANCH:
        return false;
    default:
        return shape && *code != INT3;
    }
}

enum dwell_patch_reason scan_entry(struct scan *scan, const struct part *part,
                                   struct moved_code *moved)
{
    const struct cursor section = survey_code(scan->survey, part);
    size_t start = scan_patch_start(scan, part), at = start;
    bool goes_on = true;

    if (start + JUMP_BYTES > part->bytes)
        return DWELL_PATCH_TOO_SHORT;
    while (at < start + JUMP_BYTES) {
        const uint8_t *code = section.next + at;
        shape_t shape = shapes_find(&scan->shapes, code, cursor_left(&section) - at);
        enum shape_kind kind = shape_kind(shape);
        bool is_inside = at < part->own_bytes;

        at += shape_bytes(shape);
        if (!goes_on) {
            if (kind != SHAPE_PADDING)
                return is_inside ? DWELL_PATCH_BRANCH_INTO_ENTRY : DWELL_PATCH_TOO_SHORT;
            at = MIN(at, start + JUMP_BYTES);
            continue;
        }
        if (at > MIN(part->own_bytes, part->bytes))
            return DWELL_PATCH_TOO_SHORT;
        /* A call must not return into the patch. */
        if (!describe(shape, code, &moved->instructions[moved->count++]) ||
            ((kind == SHAPE_CALL || kind == SHAPE_INDIRECT_CALL) && at < start + JUMP_BYTES))
            return DWELL_PATCH_UNMOVABLE;
        goes_on = kind != SHAPE_RETURN && kind != SHAPE_JUMP && kind != SHAPE_INDIRECT_JUMP;
    }
    for (size_t offset = 1; offset < at; offset++) {
        if (offset != start && survey_is_marked(scan->survey, part->start + offset))
            return DWELL_PATCH_BRANCH_INTO_ENTRY;
    }
    moved->start = (uint8_t)start;
    moved->bytes = (uint8_t)(at - start);
    memcpy(moved->original, section.next + start, moved->bytes);
    return DWELL_PATCH_NONE;
}

uintptr_t scan_branch_out(uintptr_t start, uintptr_t end)
{
    ZydisDecodedInstruction in;

    if (zydis_load() != DWELL_PATCH_NONE)
        return 0;
    for (uintptr_t at = start; at < end && zydis_decode((const void *)at, end - at, &in, NULL);
         at += in.length) {
        uintptr_t target = at + in.length + (uintptr_t)in.raw.imm[0].value.s;

        if (in.raw.imm[0].is_relative && in.mnemonic != ZYDIS_MNEMONIC_CALL &&
            (target < start || target >= end))
            return target;
    }
    return 0;
}

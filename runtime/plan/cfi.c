#include "plan/cfi.h"

enum {
    ENCODING_FORMAT_MASK = 0x0f,
    ENCODING_BASE_MASK = 0x70,
    ENCODING_PC_RELATIVE = 0x10,
    FORMAT_POINTER = 0,
    FORMAT_ULEB128 = 1,
    FORMAT_UDATA4 = 3,
    FORMAT_UDATA8 = 4,
    FORMAT_SDATA4 = 11,
    FORMAT_SDATA8 = 12,
};

/* DW_CFA_*. The last three have an operand in their low six bits. */
enum {
    OP_NOP = 0x00,
    OP_ADVANCE_LOC1 = 0x02,
    OP_ADVANCE_LOC2 = 0x03,
    OP_ADVANCE_LOC4 = 0x04,
    OP_OFFSET_EXTENDED = 0x05,
    OP_RESTORE_EXTENDED = 0x06,
    OP_UNDEFINED = 0x07,
    OP_SAME_VALUE = 0x08,
    OP_REGISTER = 0x09,
    OP_REMEMBER_STATE = 0x0a,
    OP_RESTORE_STATE = 0x0b,
    OP_DEF_CFA = 0x0c,
    OP_DEF_CFA_REGISTER = 0x0d,
    OP_DEF_CFA_OFFSET = 0x0e,
    OP_DEF_CFA_EXPRESSION = 0x0f,
    OP_EXPRESSION = 0x10,
    OP_OFFSET_EXTENDED_SF = 0x11,
    OP_DEF_CFA_SF = 0x12,
    OP_DEF_CFA_OFFSET_SF = 0x13,
    OP_VAL_OFFSET = 0x14,
    OP_VAL_OFFSET_SF = 0x15,
    OP_VAL_EXPRESSION = 0x16,
    OP_NEGATE_RA_STATE = 0x2d,
    OP_ARGS_SIZE = 0x2e,
    OP_ADVANCE_LOC = 0x40,
    OP_OFFSET = 0x80,
    OP_RESTORE = 0xc0,
};

static inline uint64_t read_unsigned(struct cursor *cursor, size_t bytes)
{
    uint64_t value = 0;

    cursor_copy(cursor, &value, bytes);
    return value;
}

/* In two's complement. */
static uint64_t read_sleb128(struct cursor *cursor)
{
    const uint8_t *start = cursor->next;
    uint64_t value = cursor_varint(cursor);
    size_t bits = 7 * (size_t)(cursor->next - start);

    return bits > 0 && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value;
}

static struct cursor read_block(struct cursor *cursor, uint64_t bytes)
{
    struct cursor block = {cursor->next, cursor->next, true};

    if (cursor->failed || bytes > cursor_left(cursor)) {
        cursor->failed = true;
        return block;
    }
    cursor->next += bytes;
    return (struct cursor){block.next, cursor->next, false};
}

static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & ENCODING_FORMAT_MASK) {
    case FORMAT_SDATA4:
        return (uint64_t)(int32_t)read_unsigned(cursor, 4);
    case FORMAT_UDATA4:
        return read_unsigned(cursor, 4);
    case FORMAT_POINTER:
    case FORMAT_UDATA8:
    case FORMAT_SDATA8:
        return read_unsigned(cursor, 8);
    case FORMAT_ULEB128:
        return cursor_varint(cursor);
    default:
        cursor->failed = true;
        return 0;
    }
}

static struct cursor read_record(const struct cfi *cfi, size_t offset)
{
    struct cursor section = cursor_over(cfi->data, cfi->bytes);

    read_block(&section, offset);
    return read_block(&section, read_unsigned(&section, 4));
}

size_t cfi_next(const struct cfi *cfi, size_t offset)
{
    struct cursor record = read_record(cfi, offset);

    return record.failed ? 0 : (size_t)(record.end - cfi->data);
}

static void set_rule(struct cfi_row *row, uint64_t number, enum cfi_rule rule, uint64_t offset)
{
    if (number == CFI_RETURN_ADDRESS) {
        row->return_rule = rule;
        row->return_offset = (int32_t)offset;
    } else if (rule != CFI_IN_REGISTER) {
        row->has_saved_others = true;
    }
    if (number == CFI_FRAME_POINTER) {
        row->frame_rule = rule;
        row->frame_offset = (int32_t)offset;
    }
}

static void restore_rule(struct cfi_entry *entry, uint64_t number)
{
    const struct cfi_row *first = &entry->common.first_row;

    if (number == CFI_RETURN_ADDRESS)
        set_rule(&entry->row, number, first->return_rule, (uint64_t)first->return_offset);
    else if (number == CFI_FRAME_POINTER)
        set_rule(&entry->row, number, first->frame_rule, (uint64_t)first->frame_offset);
}

static void run_register_op(struct cfi_entry *entry, uint8_t op)
{
    struct cursor *program = &entry->program;
    uint64_t number = cursor_varint(program), factor = entry->common.data_factor;

    if (op == OP_RESTORE_EXTENDED) {
        restore_rule(entry, number);
    } else if (op == OP_SAME_VALUE) {
        set_rule(&entry->row, number, CFI_IN_REGISTER, 0);
    } else if (op == OP_OFFSET_EXTENDED) {
        set_rule(&entry->row, number, CFI_IN_FRAME, cursor_varint(program) * factor);
    } else if (op == OP_OFFSET_EXTENDED_SF) {
        set_rule(&entry->row, number, CFI_IN_FRAME, read_sleb128(program) * factor);
    } else {
        uint64_t operand = op == OP_UNDEFINED ? 0 : cursor_varint(program);

        if (op == OP_EXPRESSION || op == OP_VAL_EXPRESSION)
            read_block(program, operand);
        set_rule(&entry->row, number, CFI_ELSEWHERE, 0);
    }
}

static void run_cfa_op(struct cfi_entry *entry, uint8_t op)
{
    struct cursor *program = &entry->program;

    if (op == OP_DEF_CFA || op == OP_DEF_CFA_SF || op == OP_DEF_CFA_REGISTER) {
        uint64_t number = cursor_varint(program);

        entry->row.cfa_register = number < CFI_EXPRESSION ? (uint8_t)number : CFI_UNKNOWN;
    }
    if (op == OP_DEF_CFA || op == OP_DEF_CFA_OFFSET)
        entry->row.cfa_offset = (int32_t)cursor_varint(program);
    else if (op != OP_DEF_CFA_REGISTER)
        entry->row.cfa_offset = (int32_t)(read_sleb128(program) * entry->common.data_factor);
}

/* Returns how far the operation advances in the code. */
static uint64_t run_op(struct cfi_entry *entry, uint8_t op)
{
    struct cursor *program = &entry->program;

    switch (op < OP_ADVANCE_LOC ? op : op & OP_RESTORE) {
    case OP_ADVANCE_LOC:
        return op - OP_ADVANCE_LOC;
    case OP_ADVANCE_LOC1:
        return read_unsigned(program, 1);
    case OP_ADVANCE_LOC2:
        return read_unsigned(program, 2);
    case OP_ADVANCE_LOC4:
        return read_unsigned(program, 4);
    case OP_OFFSET:
        set_rule(&entry->row, op - OP_OFFSET, CFI_IN_FRAME,
                 cursor_varint(program) * entry->common.data_factor);
        break;
    case OP_RESTORE:
        restore_rule(entry, op - OP_RESTORE);
        break;
    case OP_OFFSET_EXTENDED ... OP_REGISTER:
    case OP_EXPRESSION:
    case OP_OFFSET_EXTENDED_SF:
    case OP_VAL_OFFSET ... OP_VAL_EXPRESSION:
        run_register_op(entry, op);
        break;
    case OP_DEF_CFA ... OP_DEF_CFA_OFFSET:
    case OP_DEF_CFA_SF:
    case OP_DEF_CFA_OFFSET_SF:
        run_cfa_op(entry, op);
        break;
    case OP_DEF_CFA_EXPRESSION:
        read_block(program, cursor_varint(program));
        entry->row.cfa_register = CFI_EXPRESSION;
        break;
    case OP_REMEMBER_STATE:
        program->failed |= entry->remembered_count == CFI_REMEMBERED_MAX;
        if (!program->failed)
            entry->remembered[entry->remembered_count++] = entry->row;
        break;
    case OP_RESTORE_STATE:
        program->failed |= entry->remembered_count == 0;
        if (!program->failed)
            entry->row = entry->remembered[--entry->remembered_count];
        break;
    case OP_ARGS_SIZE:
        cursor_varint(program);
        break;
    default:
        program->failed |= op != OP_NOP && op != OP_NEGATE_RA_STATE;
    }
    return 0;
}

void cfi_advance(struct cfi_entry *entry, uint64_t address)
{
    struct cursor *program = &entry->program;

    while (entry->row_end <= address && cursor_left(program) > 0 && !program->failed)
        entry->row_end +=
            run_op(entry, (uint8_t)read_unsigned(program, 1)) * entry->common.code_factor;
    if (program->failed || address >= entry->end) {
        entry->row = (struct cfi_row){.cfa_register = CFI_UNKNOWN, .return_rule = CFI_ELSEWHERE};
        entry->row_end = UINT64_MAX;
    } else if (entry->row_end <= address || entry->row_end > entry->end) {
        entry->row_end = entry->end;
    }
}

static bool read_augmentation(struct cursor data, const char *letters, struct cfi_common *common)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            common->pointer_encoding = (uint8_t)read_unsigned(&data, 1);
        else if (*letters == 'P')
            read_encoded(&data, (uint8_t)read_unsigned(&data, 1));
        else if (*letters == 'L')
            read_unsigned(&data, 1);
        else if (*letters == 'S')
            common->is_signal_frame = true;
        else if (*letters != 'B' && *letters != 'G')
            return false;
    }
    return !data.failed;
}

static struct cfi_common read_common(const struct cfi *cfi, size_t offset)
{
    struct cursor record = read_record(cfi, offset);
    struct cfi_entry first = {.end = 1, .row.cfa_register = CFI_UNKNOWN};
    struct cfi_common *common = &first.common;
    uint64_t id = read_unsigned(&record, 4), version = read_unsigned(&record, 1);
    const char *letters = (const char *)record.next;

    while (read_unsigned(&record, 1) != 0)
        continue;
    if (record.failed || id != 0 || (version != 1 && version != 3))
        return *common;
    common->offset = offset;
    common->code_factor = cursor_varint(&record);
    common->data_factor = read_sleb128(&record);
    common->has_augmentation = *letters == 'z';
    common->is_valid = cursor_varint(&record) == CFI_RETURN_ADDRESS;
    if (common->has_augmentation)
        common->is_valid &=
            read_augmentation(read_block(&record, cursor_varint(&record)), letters + 1, common);
    else
        common->is_valid &= *letters == '\0';
    first.program = record;
    cfi_advance(&first, 0);
    common->first_row = first.row;
    common->is_valid &= !first.program.failed;
    return *common;
}

bool cfi_read(struct cfi *cfi, size_t offset, struct cfi_entry *entry)
{
    struct cursor record = read_record(cfi, offset);
    uint64_t back = read_unsigned(&record, 4), place = cfi->address + offset + 8;
    uint8_t encoding, base;

    if (back == 0 || back > offset + 4)
        return false;
    if (!cfi->common.is_valid || cfi->common.offset != offset + 4 - back)
        cfi->common = read_common(cfi, offset + 4 - back);
    encoding = cfi->common.pointer_encoding;
    base = encoding & ENCODING_BASE_MASK;
    entry->start = read_encoded(&record, encoding) + (base ? place : 0);
    entry->end = entry->start + read_encoded(&record, encoding);
    if (cfi->common.has_augmentation)
        read_block(&record, cursor_varint(&record));
    entry->program = record;
    entry->common = cfi->common;
    entry->row = cfi->common.first_row;
    entry->row_end = entry->start;
    entry->remembered_count = 0;
    return cfi->common.is_valid && !record.failed && entry->start < entry->end &&
           (base == 0 || base == ENCODING_PC_RELATIVE);
}

bool cfi_begins_as_called(struct cfi_entry *entry)
{
    const struct cfi_row *row = cfi_row_at(entry, entry->start);

    return !entry->common.is_signal_frame && !row->has_saved_others &&
           row->cfa_register == CFI_STACK_POINTER && row->cfa_offset == CFI_CALL_BYTES &&
           row->return_rule == (CFI_CALL_BYTES ? CFI_IN_FRAME : CFI_IN_REGISTER) &&
           row->return_offset == -CFI_CALL_BYTES;
}

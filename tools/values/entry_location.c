#include "values/entry_location.h"

#include "symbols/die.h"

#include <string.h>

struct reading {
    const struct function_entry *entry;
    const struct type *type;
    Dwarf_Attribute attribute;
    struct entry_location found;
};

static bool is_register(const Dwarf_Op *op, uint64_t *number)
{
    *number = op->atom == DW_OP_regx ? op->number : (uint64_t)op->atom - DW_OP_reg0;
    return op->atom == DW_OP_regx || (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31);
}

/* Whether `op` pushes a register's value plus an offset. At the entry, an entry value does too. */
static bool pushes_register(struct reading *reading, const Dwarf_Op *op, uint64_t *number,
                            int64_t *offset)
{
    Dwarf_Attribute inner;
    Dwarf_Op *ops;
    size_t count;

    *offset = 0;
    if (op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value)
        return dwarf_getlocation_attr(&reading->attribute, op, &inner) == 0 &&
               dwarf_getlocation(&inner, &ops, &count) == 0 && count == 1 &&
               is_register(ops, number);
    *number = op->atom == DW_OP_bregx ? op->number : (uint64_t)op->atom - DW_OP_breg0;
    *offset = (int64_t)(op->atom == DW_OP_bregx ? op->number2 : op->number);
    return op->atom == DW_OP_bregx || (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31);
}

static bool pushes_constant(const Dwarf_Op *op, uint64_t *number)
{
    bool is_literal = op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31;

    *number = is_literal ? (uint64_t)op->atom - DW_OP_lit0 : op->number;
    return is_literal || (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts);
}

static struct dwell_place constant_of_block(const Dwarf_Block *block)
{
    uint64_t number = 0;

    if (block->length > sizeof number)
        return (struct dwell_place){0};
    memcpy(&number, block->data, block->length);
    return place_at(DWELL_BASE_CONSTANT, number);
}

static bool frame_base_is_cfa(Dwarf_Die subprogram)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;

    return dwarf_getlocation(dwarf_attr(&subprogram, DW_AT_frame_base, &attribute), &ops, &count) ==
               0 &&
           count == 1 && ops->atom == DW_OP_call_frame_cfa;
}

/* Follows the first operation of an expression that computes an address or a value. */
static struct dwell_place push_first(struct reading *reading, const Dwarf_Op *op)
{
    const struct function_entry *entry = reading->entry;
    uint64_t number;
    int64_t offset;

    if (op->atom == DW_OP_fbreg) {
        reading->found.is_in_frame = true;
        if ((int64_t)op->number >= 0 && frame_base_is_cfa(entry->subprogram))
            return place_add(convention_stack_arguments(entry->convention), (int64_t)op->number);
    } else if (pushes_register(reading, op, &number, &offset)) {
        reading->found.is_in_frame |= convention_is_stack_pointer(entry->convention, number);
        if (convention_passes_in(entry->convention, number))
            return place_add(place_at(DWELL_BASE_REGISTER, number), offset);
    } else if (entry->trusts_constants && op->atom == DW_OP_addr) {
        return place_at(DWELL_BASE_ADDRESS, op->number);
    } else if (entry->trusts_constants && pushes_constant(op, &number)) {
        return place_at(DWELL_BASE_CONSTANT, number);
    }
    return (struct dwell_place){0};
}

/* LLVM widens a bool from one bit by masks and conversions. */
static bool only_widens(const Dwarf_Op *op, const Dwarf_Op *end)
{
    uint64_t mask;

    for (; op < end; op++) {
        if (pushes_constant(op, &mask) && mask % 2 == 1 && op + 1 < end && op[1].atom == DW_OP_and)
            op++;
        else if (op->atom != DW_OP_convert)
            return false;
    }
    return true;
}

/* Reads the operations of one piece, from `op` up to `end`. */
static struct storage_part read_piece(struct reading *reading, const Dwarf_Op *op,
                                      const Dwarf_Op *end)
{
    const struct function_entry *entry = reading->entry;
    struct storage_part part = {0};
    Dwarf_Block block;
    uint64_t number;

    if (op == end)
        return part;
    if (is_register(op, &number)) {
        if (convention_passes_in(entry->convention, number))
            part.place = place_at(DWELL_BASE_REGISTER, number);
    } else if (op->atom == DW_OP_implicit_value) {
        if (entry->trusts_constants &&
            dwarf_getlocation_implicit_value(&reading->attribute, op, &block) == 0)
            part.place = constant_of_block(&block);
    } else {
        part.is_in_memory = end[-1].atom != DW_OP_stack_value;
        end -= !part.is_in_memory;
        part.place = push_first(reading, op);
    }

    bool is_from_register = part.place.base == DWELL_BASE_REGISTER &&
                            convention_passes_in(entry->convention, part.place.number);
    bool is_plain =
        op + 1 >= end || (reading->type->kind == TYPE_BOOLEAN && only_widens(op + 1, end));

    if (is_from_register && reading->found.source_register < 0)
        reading->found.source_register = (int)part.place.number;
    if (!is_plain || (is_from_register && !part.is_in_memory && part.place.offsets[0] != 0))
        part.place = (struct dwell_place){0};
    return part;
}

static void read_expression(struct reading *reading, const Dwarf_Op *ops, size_t count)
{
    const Dwarf_Op *first = ops, *end = ops + count;
    uint64_t offset = 0;

    for (const Dwarf_Op *op = ops; first < end; op++) {
        if (op < end && op->atom == DW_OP_bit_piece)
            return;
        if (op < end && op->atom != DW_OP_piece)
            continue;

        struct storage_part part = read_piece(reading, first, op);

        part.offset = offset;
        part.bytes = op < end ? op->number : UINT64_MAX;
        if (part.place.base != DWELL_BASE_NONE)
            storage_add(&reading->found.storage, part);
        if (op == end)
            return;
        offset += part.bytes;
        first = op + 1;
    }
}

static void read_constant(struct reading *reading)
{
    struct storage_part part = {.bytes = 8};
    Dwarf_Block block;
    Dwarf_Word number;

    if (dwarf_formblock(&reading->attribute, &block) == 0)
        part.place = constant_of_block(&block);
    else if (dwarf_formudata(&reading->attribute, &number) == 0)
        part.place = place_at(DWELL_BASE_CONSTANT, number);
    storage_add(&reading->found.storage, part);
}

struct entry_location entry_location_find(const struct function_entry *entry, Dwarf_Die *parameter,
                                          const struct type *type)
{
    struct reading reading = {entry, type, .found.source_register = -1};
    Dwarf_Addr base, start, end;
    Dwarf_Op *ops;
    size_t count;

    if (!parameter->addr)
        return reading.found;
    if (entry->trusts_constants && dwarf_attr(parameter, DW_AT_const_value, &reading.attribute))
        read_constant(&reading);
    if (!dwarf_attr(parameter, DW_AT_location, &reading.attribute))
        return reading.found;
    for (ptrdiff_t next = 0; (next = dwarf_getlocations(&reading.attribute, next, &base, &start,
                                                        &end, &ops, &count)) > 0;) {
        if (start == entry->address || (start < entry->address && entry->address < end)) {
            read_expression(&reading, ops, count);
            break;
        }
    }
    return reading.found;
}

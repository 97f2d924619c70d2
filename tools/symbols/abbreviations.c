#include "symbols/abbreviations.h"

#include <dwarf.h>

uint64_t unit_take_length(struct cursor *in, uint8_t *offset_bytes)
{
    uint64_t length = take_number(in, 4);

    *offset_bytes = length == UINT32_MAX ? 8 : 4;
    return length == UINT32_MAX ? take_number(in, 8) : length;
}

struct cursor unit_take(struct cursor *info)
{
    const uint8_t *start = info->next;
    uint8_t offset_bytes;

    cursor_take(info, unit_take_length(info, &offset_bytes));
    if (info->failed)
        info->next = info->end;
    return (struct cursor){start, info->next, false};
}

bool unit_take_header(struct cursor *in, struct unit_header *header)
{
    uint64_t type = DW_UT_compile;

    unit_take_length(in, &header->offset_bytes);
    header->version = (uint16_t)take_number(in, 2);
    if (header->version == 5) {
        type = take_number(in, 1);
        header->address_bytes = (uint8_t)take_number(in, 1);
    }
    header->abbreviations_offset = take_number(in, header->offset_bytes);
    if (header->version < 5)
        header->address_bytes = (uint8_t)take_number(in, 1);
    return !in->failed && header->version >= 2 && header->version <= 5 &&
           (type == DW_UT_compile || type == DW_UT_partial);
}

struct form_layout form_layout(uint64_t form, const struct unit_header *header)
{
    switch (form) {
    case DW_FORM_flag_present:
    case DW_FORM_implicit_const:
        return (struct form_layout){0};
    case DW_FORM_addrx1 ... DW_FORM_addrx4:
        return (struct form_layout){.bytes = (uint32_t)(form - DW_FORM_addrx1 + 1)};
    case DW_FORM_strx1 ... DW_FORM_strx4:
        return (struct form_layout){.bytes = (uint32_t)(form - DW_FORM_strx1 + 1)};
    case DW_FORM_ref1 ... DW_FORM_ref8:
        return (struct form_layout){.bytes = 1U << (form - DW_FORM_ref1)};
    case DW_FORM_data2 ... DW_FORM_data8:
        return (struct form_layout){.bytes = 2U << (form - DW_FORM_data2)};
    case DW_FORM_data1:
    case DW_FORM_flag:
        return (struct form_layout){.bytes = 1};
    case DW_FORM_ref_sig8:
        return (struct form_layout){.bytes = 8};
    case DW_FORM_data16:
        return (struct form_layout){.bytes = 16};
    case DW_FORM_addr:
        return (struct form_layout){.bytes = header->address_bytes};
    case DW_FORM_ref_addr:
        return (struct form_layout){.bytes = header->version == 2 ? header->address_bytes
                                                                  : header->offset_bytes};
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_line_strp:
    case DW_FORM_sec_offset:
    case DW_FORM_strp:
        return (struct form_layout){.bytes = header->offset_bytes};
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_ref_udata:
    case DW_FORM_rnglistx:
    case DW_FORM_sdata:
    case DW_FORM_strx:
    case DW_FORM_udata:
        return (struct form_layout){.encoding = ENCODING_VARINT};
    case DW_FORM_string:
        return (struct form_layout){.encoding = ENCODING_STRING};
    case DW_FORM_block:
    case DW_FORM_exprloc:
        return (struct form_layout){.encoding = ENCODING_BLOCK};
    case DW_FORM_block1:
        return (struct form_layout){.bytes = 1, .encoding = ENCODING_SIZED_BLOCK};
    case DW_FORM_block2:
        return (struct form_layout){.bytes = 2, .encoding = ENCODING_SIZED_BLOCK};
    case DW_FORM_block4:
        return (struct form_layout){.bytes = 4, .encoding = ENCODING_SIZED_BLOCK};
    default:
        return (struct form_layout){.encoding = ENCODING_UNKNOWN};
    }
}

bool abbreviation_take_attribute(struct abbreviation *abbreviation, struct attribute *attribute)
{
    struct cursor *in = &abbreviation->attributes;

    attribute->name = cursor_varint(in);
    attribute->form = cursor_varint(in);
    if (attribute->form == DW_FORM_implicit_const)
        cursor_varint(in);
    return attribute->name != 0 && !in->failed;
}

bool abbreviation_take(struct cursor *in, struct abbreviation *abbreviation)
{
    struct abbreviation rest;

    if ((abbreviation->code = cursor_varint(in)) == 0)
        return false;
    abbreviation->tag = cursor_varint(in);
    abbreviation->has_children = take_number(in, 1) != 0;
    abbreviation->attributes = *in;
    rest = *abbreviation;
    for (struct attribute attribute; abbreviation_take_attribute(&rest, &attribute);)
        continue;
    *in = rest.attributes;
    return !in->failed;
}

uint64_t abbreviation_find_form(struct abbreviation abbreviation, uint64_t name)
{
    for (struct attribute attribute; abbreviation_take_attribute(&abbreviation, &attribute);) {
        if (attribute.name == name)
            return attribute.form;
    }
    return 0;
}

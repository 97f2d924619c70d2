/* The layouts of the entries in .debug_info, for a pass over all of it. libdw would be too slow
 * for that, and does not tell where a value ends. Private to this folder. */
#pragma once

#include "common/base/cursor.h"

/* A little-endian number of up to eight bytes. */
static inline uint64_t take_number(struct cursor *in, size_t bytes)
{
    uint64_t number = 0;

    cursor_copy(in, &number, bytes);
    return number;
}

struct unit_header {
    uint64_t abbreviations_offset;
    uint16_t version;
    uint8_t address_bytes, offset_bytes;
};

/* Takes the length that begins a unit or a line table. */
uint64_t unit_take_length(struct cursor *in, uint8_t *offset_bytes);
/* Takes the next unit. If that is cut short, it takes the rest of `info`, which fails. */
struct cursor unit_take(struct cursor *info);
/* Returns false unless it is a full or partial compilation unit of a known version. */
bool unit_take_header(struct cursor *in, struct unit_header *header);

enum encoding {
    ENCODING_FIXED,
    ENCODING_VARINT,
    ENCODING_STRING,
    ENCODING_BLOCK,       /* Its length is a varint. */
    ENCODING_SIZED_BLOCK, /* Its length takes `bytes`. */
    ENCODING_UNKNOWN,
};

struct form_layout {
    uint32_t bytes;
    enum encoding encoding;
};

struct form_layout form_layout(uint64_t form, const struct unit_header *header);

/* Takes a value, and returns its bytes. Those of a block come without their length. */
static inline struct cursor form_take(struct cursor *in, struct form_layout layout)
{
    const uint8_t *start = in->next;
    uint64_t bytes = layout.bytes;

    if (layout.encoding == ENCODING_VARINT) {
        cursor_varint(in);
    } else if (layout.encoding == ENCODING_STRING) {
        cursor_string(in);
    } else {
        if (layout.encoding == ENCODING_BLOCK)
            bytes = cursor_varint(in);
        else if (layout.encoding == ENCODING_SIZED_BLOCK)
            bytes = take_number(in, layout.bytes);
        in->failed |= layout.encoding == ENCODING_UNKNOWN;
        start = in->next;
        cursor_take(in, bytes);
    }
    return (struct cursor){start, in->failed ? start : in->next, in->failed};
}

struct abbreviation {
    uint64_t code, tag;
    bool has_children;
    struct cursor attributes;
};

struct attribute {
    uint64_t name, form;
};

/* Returns false at the end of a unit's table. */
bool abbreviation_take(struct cursor *in, struct abbreviation *abbreviation);
/* Returns false after the last. */
bool abbreviation_take_attribute(struct abbreviation *abbreviation, struct attribute *attribute);
/* Returns 0 if it has no such attribute. */
uint64_t abbreviation_find_form(struct abbreviation abbreviation, uint64_t name);

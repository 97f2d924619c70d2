/* What the planner needs to know of an x86-64 instruction: its shape.
 *
 * The shape depends only on the bytes before the displacement and the immediate, and a program has
 * few such beginnings. So Zydis decodes each once, and a trie remembers the answer. */
#pragma once

#include "os/os.h"

#include <string.h>

enum shape_kind {
    SHAPE_PLAIN,
    SHAPE_PADDING,
    SHAPE_RETURN,
    SHAPE_UNMOVABLE,
    SHAPE_RELATIVE_DATA,
    SHAPE_RELATIVE_ADDRESS, /* lea */
    SHAPE_WIDE_CONSTANT,
    SHAPE_BRANCH,
    SHAPE_UNMOVABLE_BRANCH, /* Such as jrcxz, which has no long form. */
    SHAPE_JUMP,
    SHAPE_CALL,
    SHAPE_INDIRECT_JUMP, /* These two have a field only if it is relative to rip. */
    SHAPE_INDIRECT_CALL,
    SHAPE_SETS_RSP,
    SHAPE_AT_RSP, /* It uses the address that is its field plus that register. */
    SHAPE_AT_RBP,
};

/* From the lowest bit: 4 bits of length, 4 of kind, the 4 of the field's offset, 2 of the field's
 * size, and the two flags. It is 0 for bytes that are no instruction. */
typedef uint16_t shape_t;
enum { SHAPE_ENDS_IN_IMM32 = 1 << 14, SHAPE_IS_KNOWN = 1 << 15, X86_INSTRUCTION_BYTES_MAX = 15 };

static inline unsigned shape_bytes(shape_t shape)
{
    return shape & 15;
}

static inline enum shape_kind shape_kind(shape_t shape)
{
    return shape >> 4 & 15;
}

/* For an indirect call without a field, this is the offset of the ModRM byte. */
static inline unsigned shape_field_offset(shape_t shape)
{
    return shape >> 8 & 15;
}

enum field_size { FIELD_NONE, FIELD_8, FIELD_32, FIELD_64 };

static inline enum field_size shape_field_size(shape_t shape)
{
    return shape >> 12 & 3;
}

/* The displacement or the immediate that the kind speaks of. */
static inline uint64_t shape_field(shape_t shape, const uint8_t *code)
{
    const uint8_t *field = code + shape_field_offset(shape);
    int32_t narrow;
    uint64_t wide;

    switch (shape_field_size(shape)) {
    case FIELD_8:
        return (uint64_t)(int8_t)*field;
    case FIELD_32:
        __builtin_memcpy(&narrow, field, sizeof narrow);
        return (uint64_t)narrow;
    case FIELD_64:
        __builtin_memcpy(&wide, field, sizeof wide);
        return wide;
    default:
        return 0;
    }
}

struct shapes {
    /* For each next byte: a shape, the number of another node, or 0. */
    uint16_t (*nodes)[256];
    size_t node_count;
};

/* Zydis must be loaded. Returns false if there is no memory. */
bool shapes_init(struct shapes *shapes);
void shapes_release(struct shapes *shapes);
shape_t shapes_learn(struct shapes *shapes, const uint8_t *code, size_t bytes);

static inline shape_t shapes_find(struct shapes *shapes, const uint8_t *code, size_t bytes)
{
    unsigned entry = 0;

    if (likely(bytes >= X86_INSTRUCTION_BYTES_MAX)) {
        const uint8_t *next = code;

        do
            entry = shapes->nodes[entry][*next++];
        while ((int16_t)entry > 0);
    }
    return likely(entry) ? (shape_t)entry : shapes_learn(shapes, code, bytes);
}

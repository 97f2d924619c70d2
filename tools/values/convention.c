#include "values/convention.h"

#include "values/passing.h"

#include <elf.h>

enum { WORD_BYTES = 8, FLOAT_REGISTERS = 8, PIECES_MAX = 4 };

enum way {
    WAY_REGISTERS, /* If there are enough left, and otherwise the stack. */
    WAY_STACK,
    WAY_POINTER, /* The address of a copy is passed. */
    WAY_UNKNOWN,
};

/* The registers that one value takes. */
struct pieces {
    struct piece {
        bool is_float;
        uint64_t offset, bytes;
    } list[PIECES_MAX];
    unsigned count;
};

struct convention {
    unsigned machine;
    enum way (*classify)(const struct passing *passing, struct pieces *pieces);
    uint8_t integer_arguments[8], integer_count, integer_results[2];
    uint8_t first_float, stack_pointer, return_address_bytes;
};

static void add_piece(struct pieces *pieces, bool is_float, uint64_t offset, uint64_t bytes)
{
    pieces->list[pieces->count++] = (struct piece){is_float, offset, bytes};
}

static bool has_long_double(const struct passing *passing)
{
    for (unsigned i = 0; i < passing->count; i++) {
        if (passing->scalars[i].class == SCALAR_LONG_DOUBLE)
            return true;
    }
    return false;
}

/* Each eightbyte takes a vector register if it holds only floating point. */
static enum way classify_x86_64(const struct passing *passing, struct pieces *pieces)
{
    if (passing->bytes > 2 * WORD_BYTES || passing->is_packed || has_long_double(passing))
        return WAY_STACK;
    if (passing->count == 0)
        return passing->bytes <= 1 ? WAY_REGISTERS : WAY_UNKNOWN;
    if (passing->alignment == 16 && passing->scalars[0].class != SCALAR_INTEGER) {
        add_piece(pieces, true, 0, 16);
        return passing->count == 1 ? WAY_REGISTERS : WAY_UNKNOWN;
    }
    for (uint64_t offset = 0; offset < passing->bytes; offset += WORD_BYTES) {
        bool is_used = false, is_float = true;

        for (unsigned i = 0; i < passing->count; i++) {
            const struct scalar *scalar = &passing->scalars[i];

            if (scalar->offset < offset + WORD_BYTES && scalar->offset + scalar->bytes > offset) {
                is_used = true;
                is_float &= scalar->class != SCALAR_INTEGER;
            }
        }
        /* It may be padding, or a bit-field without a name, which DWARF leaves out. */
        if (!is_used)
            return WAY_UNKNOWN;
        add_piece(pieces, is_float, offset, WORD_BYTES);
    }
    return WAY_REGISTERS;
}

/* Up to four floats or vectors of one type, with nothing between them. */
static bool is_homogeneous(const struct passing *passing)
{
    const struct scalar *first = &passing->scalars[0];
    uint64_t members = 0; /* A bit for each. Those of a union overlap. */

    if (passing->count == 0 || first->class == SCALAR_INTEGER ||
        passing->bytes > PIECES_MAX * first->bytes)
        return false;
    for (const struct scalar *scalar = first; scalar < first + passing->count; scalar++) {
        if (scalar->class != first->class || scalar->bytes != first->bytes)
            return false;
        members |= UINT64_C(1) << scalar->offset / first->bytes;
    }
    return (uint64_t)__builtin_popcountll(members) * first->bytes == passing->bytes;
}

static enum way classify_aarch64(const struct passing *passing, struct pieces *pieces)
{
    bool is_float = is_homogeneous(passing);
    uint64_t step = is_float ? passing->scalars[0].bytes : WORD_BYTES;

    if (!is_float && passing->bytes > 2 * WORD_BYTES)
        return WAY_POINTER;
    /* Whether these begin at an even register depends on where the attribute was put. */
    if (!is_float && (passing->is_overaligned || (passing->is_record && passing->alignment == 16)))
        return WAY_UNKNOWN;
    for (uint64_t offset = 0; offset < passing->bytes; offset += step)
        add_piece(pieces, is_float, offset, step);
    return WAY_REGISTERS;
}

static const struct convention conventions[] = {
    {EM_X86_64, classify_x86_64, .integer_arguments = {5, 4, 1, 2, 8, 9}, .integer_count = 6,
     .integer_results = {0, 1}, .first_float = 17, .stack_pointer = 7, .return_address_bytes = 8},
    {EM_AARCH64, classify_aarch64, .integer_arguments = {0, 1, 2, 3, 4, 5, 6, 7},
     .integer_count = 8, .integer_results = {0, 1}, .first_float = 64, .stack_pointer = 31},
};

const struct convention *convention_find(unsigned machine)
{
    for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++) {
        if (conventions[i].machine == machine)
            return &conventions[i];
    }
    return NULL;
}

bool convention_passes_in(const struct convention *convention, uint64_t number)
{
    for (unsigned i = 0; i < convention->integer_count; i++) {
        if (convention->integer_arguments[i] == number)
            return true;
    }
    return number - convention->first_float < FLOAT_REGISTERS;
}

bool convention_is_stack_pointer(const struct convention *convention, uint64_t number)
{
    return number == convention->stack_pointer;
}

struct dwell_place convention_stack_arguments(const struct convention *convention)
{
    return place_add(place_at(DWELL_BASE_REGISTER, convention->stack_pointer),
                     convention->return_address_bytes);
}

static enum way classify(const struct convention *convention, const struct passing *passing,
                         struct pieces *pieces)
{
    pieces->count = 0;
    if (passing->way == PASSING_BY_VALUE)
        return convention->classify(passing, pieces);
    return passing->way == PASSING_BY_REFERENCE ? WAY_POINTER : WAY_UNKNOWN;
}

static struct storage take_registers(struct call_layout *layout, const struct pieces *pieces,
                                     const uint8_t *integers)
{
    struct storage storage = {0};

    for (const struct piece *piece = pieces->list; piece < pieces->list + pieces->count; piece++) {
        unsigned number = piece->is_float ? layout->convention->first_float + layout->floats++
                                          : integers[layout->integers++];

        storage_add(&storage, (struct storage_part){piece->offset, piece->bytes, false,
                                                    place_at(DWELL_BASE_REGISTER, number)});
    }
    return storage;
}

struct storage call_layout_begin(struct call_layout *layout, const struct convention *convention,
                                 struct type result)
{
    struct call_layout results = {.convention = convention};
    struct passing passing;
    struct pieces pieces;

    *layout = results;
    if (result.kind == TYPE_VOID)
        return (struct storage){0};
    passing_describe(result, &passing);

    enum way way = classify(convention, &passing, &pieces);

    if (way == WAY_REGISTERS)
        return take_registers(&results, &pieces, convention->integer_results);
    /* AArch64 passes the result's address in x8, and does not give it back. */
    if (convention->machine == EM_AARCH64)
        return (struct storage){0};
    /* A long double comes back in the x87's registers, even from within a struct. */
    if (way == WAY_STACK && has_long_double(&passing) &&
        (!passing.is_record || passing.bytes == 16)) {
        layout->is_lost = passing.is_record && passing.count > 1;
        return (struct storage){0};
    }
    layout->is_lost = way == WAY_UNKNOWN;
    layout->integers = 1;
    if (layout->is_lost)
        return (struct storage){0};
    return storage_in_memory(place_at(DWELL_BASE_REGISTER, convention->integer_results[0]));
}

static struct storage take_stack(struct call_layout *layout, const struct passing *passing)
{
    uint64_t alignment = MAX(passing->alignment, WORD_BYTES);
    uint64_t offset = (layout->stack_bytes + alignment - 1) / alignment * alignment;

    /* DWARF does not tell how far attributes have moved such a type's alignment. */
    layout->is_stack_lost |=
        passing->is_overaligned || (passing->is_packed && alignment > WORD_BYTES);
    layout->stack_bytes = offset + passing->bytes;
    if (layout->is_stack_lost)
        return (struct storage){0};
    return storage_in_memory(
        place_add(convention_stack_arguments(layout->convention), (int64_t)offset));
}

struct storage call_layout_add(struct call_layout *layout, struct type parameter)
{
    const struct convention *convention = layout->convention;
    bool is_aarch64 = convention->machine == EM_AARCH64;
    struct passing passing;
    struct pieces pieces;
    unsigned floats = 0;

    if (layout->is_lost)
        return (struct storage){0};
    passing_describe(parameter, &passing);

    enum way way = classify(convention, &passing, &pieces);

    layout->is_lost = way == WAY_UNKNOWN;
    if (layout->is_lost)
        return (struct storage){0};
    if (way == WAY_STACK)
        return take_stack(layout, &passing);
    if (way == WAY_POINTER) {
        struct storage address = call_layout_add(layout, (struct type){TYPE_POINTER, .bytes = 8});

        return storage_in_memory(storage_read(&address, 64));
    }
    for (unsigned i = 0; i < pieces.count; i++)
        floats += pieces.list[i].is_float;

    unsigned integers = pieces.count - floats;
    bool is_int128 = integers == 2 && passing.alignment == 16;

    if (is_aarch64 && is_int128)
        layout->integers += layout->integers % 2;
    if (layout->integers + integers <= convention->integer_count &&
        layout->floats + floats <= FLOAT_REGISTERS)
        return take_registers(layout, &pieces, convention->integer_arguments);
    /* On AArch64, no later argument uses the registers that were too few. */
    if (is_aarch64 && floats > 0)
        layout->floats = FLOAT_REGISTERS;
    else if (is_aarch64)
        layout->integers = convention->integer_count;
    /* Before release 18, clang departs from the ABI here. */
    layout->is_lost = !is_aarch64 && is_int128;
    return layout->is_lost ? (struct storage){0} : take_stack(layout, &passing);
}

#include "values/passing.h"

#include "symbols/die.h"
#include "values/library_types.h"

#include <string.h>

enum { TYPES_VISITED_MAX = 100000 };

struct walk {
    struct passing *passing;
    unsigned types_left;
};

enum copying { COPYING_NONE, COPYING_COPY, COPYING_MOVE, COPYING_PERHAPS };

/* Whether a member function's parameter is a reference to its class. A further parameter may have a
 * default, which DWARF does not tell. */
static enum copying find_copying(struct type *record, Dwarf_Die *function)
{
    enum copying copying = COPYING_NONE;

    FOR_EACH_CHILD (parameter, function) {
        if (dwarf_tag(&parameter) != DW_TAG_formal_parameter ||
            dwarf_hasattr(&parameter, DW_AT_artificial))
            continue;
        if (copying != COPYING_NONE)
            return COPYING_PERHAPS;

        struct type type = type_of(&parameter, record->definitions);

        if (type.kind != TYPE_REFERENCE)
            break;

        struct type target = type_target(type);

        if (target.kind != TYPE_RECORD ||
            !g_str_equal(die_name(&target.die), die_name(&record->die)))
            break;
        copying = dwarf_tag(&type.die) == DW_TAG_reference_type ? COPYING_COPY : COPYING_MOVE;
    }
    return copying;
}

/* An instance of a constructor template has arguments in its name, and is no copy constructor. */
static bool is_constructor(struct type *record, const char *name)
{
    const char *class = die_name(&record->die);

    return *name && strlen(name) == strcspn(class, "<") && g_str_has_prefix(class, name);
}

/* GCC does not say how a class is passed, so this applies the rule of the Itanium C++ ABI to the
 * class's own functions. Its fields are judged by themselves. */
static enum passing_way judge_functions(struct type *record)
{
    bool has_deleted = false, has_usable = false, has_move_assignment = false, is_unsure = false;

    FOR_EACH_CHILD (child, &record->die) {
        if (die_number(&child, DW_AT_virtuality, DW_VIRTUALITY_none) != DW_VIRTUALITY_none)
            return PASSING_BY_REFERENCE;
        if (dwarf_tag(&child) != DW_TAG_subprogram || dwarf_hasattr(&child, DW_AT_artificial))
            continue;

        const char *name = die_name(&child);
        bool is_deleted = dwarf_hasattr(&child, DW_AT_deleted);
        bool is_provided =
            !is_deleted && die_number(&child, DW_AT_defaulted, 0) != DW_DEFAULTED_in_class;
        enum copying copying =
            is_constructor(record, name) ? find_copying(record, &child) : COPYING_NONE;
        bool copies = copying == COPYING_COPY || copying == COPYING_MOVE;

        if (is_provided && (name[0] == '~' || copies))
            return PASSING_BY_REFERENCE;
        is_unsure |= copying == COPYING_PERHAPS;
        has_deleted |= copies && is_deleted;
        has_usable |= copies && !is_deleted;
        has_move_assignment |=
            g_str_equal(name, "operator=") && find_copying(record, &child) == COPYING_MOVE;
    }
    if (is_unsure || (has_move_assignment && !has_deleted && !has_usable))
        return PASSING_UNKNOWN;
    return has_deleted && !has_usable ? PASSING_BY_REFERENCE : PASSING_BY_VALUE;
}

/* One field that must be passed by reference decides for the whole. */
static void note_way(struct passing *passing, enum passing_way way)
{
    if (passing->way != PASSING_BY_REFERENCE && way != PASSING_BY_VALUE)
        passing->way = way;
}

static void add_scalar(struct passing *passing, enum scalar_class class, uint64_t offset,
                       uint64_t bytes)
{
    if (offset >= PASSING_BYTES_MAX)
        return;
    if (passing->count == G_N_ELEMENTS(passing->scalars))
        note_way(passing, PASSING_UNKNOWN);
    else
        passing->scalars[passing->count++] = (struct scalar){class, offset, bytes};
}

static void add_aligned(struct passing *passing, enum scalar_class class, uint64_t offset,
                        uint64_t bytes, unsigned count)
{
    if (bytes == 0 || bytes > PASSING_BYTES_MAX) {
        note_way(passing, PASSING_UNKNOWN);
        return;
    }
    passing->is_packed |= offset % bytes != 0;
    passing->alignment = MAX(passing->alignment, bytes);
    for (unsigned i = 0; i < count; i++)
        add_scalar(passing, class, offset + i * bytes, bytes);
}

static void add_type(struct walk *walk, struct type type, uint64_t offset, int depth);

static void add_fields(struct walk *walk, struct type *record, uint64_t offset, int depth)
{
    struct passing *passing = walk->passing;
    struct field field;

    FOR_EACH_CHILD (child, &record->die) {
        if (!type_read_field(record, &child, &field))
            continue;
        passing->is_overaligned |= field.alignment > 8;
        if (field.bits == 0) {
            add_type(walk, field.type, offset + field.first_bit / 8, depth + 1);
            continue;
        }
        passing->alignment = MAX(passing->alignment, field.type.bytes);
        add_scalar(passing, SCALAR_INTEGER, offset + field.first_bit / 8,
                   (field.first_bit % 8 + field.bits + 7) / 8);
    }
}

static void add_record(struct walk *walk, struct type record, uint64_t offset, int depth)
{
    struct passing *passing = walk->passing;
    struct library_string string = library_find_string(record);

    if (string.is_view) {
        add_aligned(passing, SCALAR_INTEGER, offset, 8, 2);
    } else if (string.layout != STRING_NONE) {
        note_way(passing, PASSING_BY_REFERENCE);
    } else if (!type_complete(&record)) {
        note_way(passing, PASSING_UNKNOWN);
    } else {
        Dwarf_Word stated = die_number(&record.die, DW_AT_calling_convention, 0);

        if (stated != DW_CC_pass_by_value)
            note_way(passing, stated ? PASSING_BY_REFERENCE : judge_functions(&record));
        passing->is_overaligned |= die_number(&record.die, DW_AT_alignment, 0) > 8;
        if (passing->way != PASSING_BY_REFERENCE)
            add_fields(walk, &record, offset, depth);
        /* clang's trivial_abi attribute lets a class overrule its fields. */
        if (stated == DW_CC_pass_by_value && passing->way == PASSING_BY_REFERENCE)
            passing->way = PASSING_UNKNOWN;
    }
}

static void add_array(struct walk *walk, struct type array, uint64_t offset, int depth)
{
    struct type element = type_target(array);
    uint64_t done = 0;

    if (!type_complete(&element) || array.bytes == 0) {
        /* Compilers disagree on an array without elements, unless the record is large anyway. */
        if (offset <= 16 || element.kind == TYPE_RECORD)
            note_way(walk->passing, PASSING_UNKNOWN);
        return;
    }
    do {
        add_type(walk, element, offset + done, depth + 1);
        done += MAX(element.bytes, 1);
    } while (done < array.bytes && offset + done < PASSING_BYTES_MAX);
}

static void add_type(struct walk *walk, struct type type, uint64_t offset, int depth)
{
    struct passing *passing = walk->passing;
    unsigned halves = type.kind == TYPE_COMPLEX ? 2 : 1;

    if (walk->types_left == 0 || depth > DIE_DEPTH_MAX)
        type.kind = TYPE_OTHER;
    else
        walk->types_left--;
    if (type.kind == TYPE_RECORD) {
        add_record(walk, type, offset, depth);
    } else if (type.kind == TYPE_ARRAY) {
        add_array(walk, type, offset, depth);
    } else if (type.kind == TYPE_FLOAT || type.kind == TYPE_COMPLEX) {
        bool is_long = type.bytes / halves == 16 && !strstr(die_name(&type.die), "128");

        add_aligned(passing, is_long ? SCALAR_LONG_DOUBLE : SCALAR_FLOAT, offset,
                    type.bytes / halves, halves);
    } else if (type.kind == TYPE_VECTOR && (type.bytes == 8 || type.bytes == 16)) {
        add_aligned(passing, SCALAR_VECTOR, offset, type.bytes, 1);
    } else if (type.kind == TYPE_MEMBER_POINTER) {
        add_aligned(passing, SCALAR_INTEGER, offset, 8, type.bytes / 8);
    } else if (type.kind == TYPE_VECTOR || type.kind == TYPE_OTHER || type.kind == TYPE_VOID) {
        note_way(passing, PASSING_UNKNOWN);
    } else {
        add_aligned(passing, SCALAR_INTEGER, offset, type.bytes, 1);
    }
}

void passing_describe(struct type type, struct passing *passing)
{
    struct walk walk = {passing, TYPES_VISITED_MAX};
    struct library_string string = library_find_string(type);

    if (string.layout == STRING_NONE)
        type_complete(&type);
    *passing = (struct passing){.bytes = string.is_view ? 16 : type.bytes,
                                .alignment = 1,
                                .is_record = type.kind == TYPE_RECORD};
    add_type(&walk, type, 0, 0);
}

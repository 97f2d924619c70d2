#include "values/type.h"

#include "symbols/die.h"
#include "values/definitions.h"

#include <inttypes.h>

enum { POINTER_BYTES = 8, FIELDS_SEARCHED_MAX = 100000 };

static bool is_transparent(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

/* Replaces `die` with its type. Returns false for void. */
static bool peel(Dwarf_Die *die)
{
    Dwarf_Attribute attribute;

    for (int depth = 0; depth < DIE_DEPTH_MAX; depth++) {
        if (!dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), die))
            return false;
        die_follow(die, DW_AT_signature);
        if (!is_transparent(dwarf_tag(die)))
            break;
    }
    return true;
}

static enum type_kind kind_of_encoding(Dwarf_Word encoding)
{
    switch (encoding) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return TYPE_SIGNED;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        return TYPE_UNSIGNED;
    case DW_ATE_boolean:
        return TYPE_BOOLEAN;
    case DW_ATE_float:
        return TYPE_FLOAT;
    case DW_ATE_complex_float:
        return TYPE_COMPLEX;
    default:
        return TYPE_OTHER;
    }
}

static enum type_kind kind_of(Dwarf_Die die)
{
    switch (dwarf_tag(&die)) {
    case DW_TAG_enumeration_type:
        return kind_of_encoding(peel(&die) ? die_number(&die, DW_AT_encoding, 0) : DW_ATE_signed);
    case DW_TAG_base_type:
        return kind_of_encoding(die_number(&die, DW_AT_encoding, 0));
    case DW_TAG_pointer_type:
        return TYPE_POINTER;
    case DW_TAG_unspecified_type:
        return g_str_equal(die_name(&die), "decltype(nullptr)") ? TYPE_POINTER : TYPE_OTHER;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return TYPE_REFERENCE;
    case DW_TAG_ptr_to_member_type:
        return TYPE_MEMBER_POINTER;
    case DW_TAG_array_type:
        return dwarf_hasattr(&die, DW_AT_GNU_vector) ? TYPE_VECTOR : TYPE_ARRAY;
    case DW_TAG_union_type:
        /* GCC leaves out the members of a transparent union, such as the address of connect(). */
        return !dwarf_haschildren(&die) && dwarf_bytesize(&die) == POINTER_BYTES ? TYPE_POINTER
                                                                                 : TYPE_RECORD;
    default:
        return die_is_record(&die) ? TYPE_RECORD : TYPE_OTHER;
    }
}

/* Rust's char has four bytes. */
static bool is_char(Dwarf_Die *die)
{
    return dwarf_tag(die) == DW_TAG_base_type && dwarf_bytesize(die) == 1 &&
           (g_str_equal(die_name(die), "char") || g_str_equal(die_name(die), "char8_t"));
}

/* Counts the dimensions that are left, and multiplies their lengths into `elements`. */
static unsigned measure_array(struct type *array, uint64_t *elements)
{
    unsigned count = 0;

    *elements = 1;
    FOR_EACH_CHILD (range, &array->die) {
        if (dwarf_tag(&range) == DW_TAG_subrange_type && count++ >= array->dimension)
            *elements *= die_number(&range, DW_AT_count,
                                    die_number(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
    }
    return count - MIN(count, array->dimension);
}

static struct type describe(struct type type, int depth)
{
    Dwarf_Die target = type.die;
    bool has_target = peel(&target);
    uint64_t elements;

    type.kind = depth < DIE_DEPTH_MAX ? kind_of(type.die) : TYPE_OTHER;
    type.bytes = die_number(&type.die, DW_AT_byte_size, 0);
    type.is_text = is_char(&type.die);
    if (type.kind == TYPE_POINTER || type.kind == TYPE_REFERENCE) {
        type.bytes = POINTER_BYTES;
        type.is_text = type.kind == TYPE_POINTER && has_target && is_char(&target);
    } else if (type.kind == TYPE_MEMBER_POINTER) {
        type.bytes = POINTER_BYTES << (dwarf_tag(&target) == DW_TAG_subroutine_type);
    } else if ((type.kind == TYPE_ARRAY || type.kind == TYPE_VECTOR) && has_target) {
        struct type element =
            describe((struct type){.die = target, .definitions = type.definitions}, depth + 1);

        type_complete(&element);
        type.is_text = measure_array(&type, &elements) == 1 && is_char(&target);
        type.bytes = elements * element.bytes;
    }
    return type;
}

struct type type_of(Dwarf_Die *owner, struct definitions *definitions)
{
    struct type type = {.die = *owner, .definitions = definitions};

    return peel(&type.die) ? describe(type, 0) : (struct type){.kind = TYPE_VOID};
}

struct type type_target(struct type type)
{
    uint64_t elements;

    if (!type.die.addr)
        return type.is_text ? (struct type){TYPE_SIGNED, .bytes = 1}
                            : (struct type){.kind = TYPE_VOID};
    if (type.kind != TYPE_ARRAY || measure_array(&type, &elements) <= 1)
        return type_of(&type.die, type.definitions);
    type.dimension++;
    return describe(type, 0);
}

bool type_complete(struct type *type)
{
    if (type->kind != TYPE_RECORD || !dwarf_hasattr(&type->die, DW_AT_declaration))
        return true;
    if (!definitions_find(type->definitions, &type->die))
        return false;
    *type = describe(*type, 0);
    return true;
}

static bool read_byte_offset(Dwarf_Die *die, Dwarf_Word *offset)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;

    *offset = 0;
    if (!dwarf_attr(die, DW_AT_data_member_location, &attribute))
        return true;
    /* libdw gives a plain number in this form too. */
    if (dwarf_getlocation(&attribute, &ops, &count) != 0 || count != 1 ||
        ops->atom != DW_OP_plus_uconst)
        return false;
    *offset = ops->number;
    return true;
}

bool type_read_field(const struct type *record, Dwarf_Die *die, struct field *field)
{
    int tag = dwarf_tag(die);
    Dwarf_Word offset;

    /* A static member is a declaration. */
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(die, DW_AT_declaration))
        return false;
    field->name = die_name(die);
    field->type = type_of(die, record->definitions);
    field->has_offset = read_byte_offset(die, &offset);
    field->first_bit = offset * 8 + die_number(die, DW_AT_data_bit_offset, 0);
    field->bits = die_number(die, DW_AT_bit_size, 0);
    field->alignment = die_number(die, DW_AT_alignment, 0);
    /* The older attribute counts down from the highest bit of the unit that holds the field. */
    if (dwarf_hasattr(die, DW_AT_bit_offset))
        field->first_bit += die_number(die, DW_AT_byte_size, field->type.bytes) * 8 -
                            die_number(die, DW_AT_bit_offset, 0) - field->bits;
    return true;
}

struct field_search {
    field_test *test;
    const void *data;
    bool is_deep;
    unsigned fields_left;
};

static bool search_record(struct field_search *search, struct type record, int depth,
                          struct field *found)
{
    struct field outer;

    if (record.kind != TYPE_RECORD || depth > DIE_DEPTH_MAX || !type_complete(&record))
        return false;
    /* A member hides those of the base classes. */
    FOR_EACH_CHILD (child, &record.die) {
        if (type_read_field(&record, &child, found) && search->test(found, search->data))
            return true;
    }
    FOR_EACH_CHILD (child, &record.die) {
        if (search->fields_left == 0 || !type_read_field(&record, &child, &outer))
            continue;
        search->fields_left--;
        if ((search->is_deep || !*outer.name) &&
            search_record(search, outer.type, depth + 1, found)) {
            found->first_bit += outer.first_bit;
            found->has_offset &= outer.has_offset;
            return true;
        }
    }
    return false;
}

bool type_find_field(struct type record, field_test *test, const void *data, bool is_deep,
                     struct field *found)
{
    struct field_search search = {test, data, is_deep, FIELDS_SEARCHED_MAX};

    return search_record(&search, record, 0, found);
}

char *type_labels(struct type type)
{
    GString *labels = g_string_new(NULL);

    if (!type.die.addr || dwarf_tag(&type.die) != DW_TAG_enumeration_type)
        return g_string_free(labels, FALSE);
    FOR_EACH_CHILD (label, &type.die) {
        if (dwarf_tag(&label) != DW_TAG_enumerator)
            continue;
        g_string_append_printf(
            labels, type.kind == TYPE_SIGNED ? "%s%" PRId64 "=%s" : "%s%" PRIu64 "=%s",
            labels->len > 0 ? " " : "", die_number(&label, DW_AT_const_value, 0), die_name(&label));
    }
    return g_string_free(labels, FALSE);
}

#include "symbols/unused_values.h"

#include "symbols/abbreviations.h"

#include <dwarf.h>
#include <glib.h>

enum { CODE_MAX = 1 << 20 };

enum use {
    USE_NONE,
    USE_ALWAYS,
    USE_IF_REFERRED_TO, /* A value of a function's declaration. */
    USE_AS_REFERENCE,   /* It leads from a function to its declaration or its origin. */
};

/* The value of one attribute, or those of several neighbours that have fixed sizes. */
struct field {
    struct form_layout layout;
    enum use use;
};

/* What to do with the entries of one abbreviation. */
struct recipe {
    guint first_field, end_field;
    bool is_defined, has_children, is_declaration;
};

/* Most declarations are of members that the unit never calls. `end` lies past the children. */
struct declaration {
    const uint8_t *start, *end;
};

struct pass {
    const struct unused_values *values;
    struct unit_header header; /* Of the unit that the recipes were made for. */
    GArray *recipes, *fields;
    GArray *declarations;       /* The outermost ones of this unit. */
    GByteArray *is_referred_to; /* For each byte of this unit. */
};

/* Readers want the names, places and code of functions, and the types of static variables. */
static bool is_unused(uint64_t tag, uint64_t attribute, bool is_local_variable)
{
    switch (attribute) {
    case DW_AT_sibling:
        return false;
    case DW_AT_call_column:
    case DW_AT_decl_column:
    case DW_AT_GNU_entry_view:
    case DW_AT_object_pointer:
        return true;
    default:
        break;
    }
    switch (tag) {
    case DW_TAG_call_site:
    case DW_TAG_call_site_parameter:
    case DW_TAG_GNU_call_site:
    case DW_TAG_GNU_call_site_parameter:
    case DW_TAG_formal_parameter:
    case DW_TAG_imported_declaration:
    case DW_TAG_label:
    case DW_TAG_template_type_parameter:
    case DW_TAG_template_value_parameter:
        return true;
    case DW_TAG_inlined_subroutine:
        return attribute == DW_AT_entry_pc;
    case DW_TAG_subprogram:
        return attribute == DW_AT_type;
    case DW_TAG_typedef:
        return attribute != DW_AT_type;
    case DW_TAG_member:
    case DW_TAG_variable:
        return is_local_variable || attribute == DW_AT_decl_file || attribute == DW_AT_decl_line;
    default:
        return false;
    }
}

static bool is_reference(uint64_t attribute)
{
    return attribute == DW_AT_specification || attribute == DW_AT_abstract_origin;
}

static bool stays_in_unit(uint64_t form)
{
    return form >= DW_FORM_ref1 && form <= DW_FORM_ref8;
}

static bool has_other_references(struct cursor in)
{
    struct abbreviation abbreviation;
    struct attribute attribute;

    while (cursor_left(&in) > 0 && !in.failed) {
        if (!abbreviation_take(&in, &abbreviation))
            continue;
        while (abbreviation_take_attribute(&abbreviation, &attribute)) {
            if (is_reference(attribute.name) && !stays_in_unit(attribute.form))
                return true;
        }
    }
    return in.failed;
}

struct unused_values unused_values_prepare(struct cursor abbreviations)
{
    return (struct unused_values){abbreviations, has_other_references(abbreviations)};
}

static void add_field(GArray *fields, guint first, struct field field)
{
    struct field *last =
        fields->len > first ? &g_array_index(fields, struct field, fields->len - 1) : NULL;

    if (field.layout.encoding == ENCODING_FIXED && field.layout.bytes == 0)
        return;
    if (last && last->use == field.use && field.use != USE_AS_REFERENCE &&
        last->layout.encoding == ENCODING_FIXED && field.layout.encoding == ENCODING_FIXED)
        last->layout.bytes += field.layout.bytes;
    else
        g_array_append_val(fields, field);
}

static struct recipe make_recipe(struct pass *pass, struct abbreviation abbreviation)
{
    uint64_t tag = abbreviation.tag;
    uint64_t location =
        tag == DW_TAG_variable ? abbreviation_find_form(abbreviation, DW_AT_location) : 0;
    bool is_local_variable = location == DW_FORM_sec_offset || location == DW_FORM_loclistx;
    struct recipe recipe = {.first_field = pass->fields->len,
                            .is_defined = true,
                            .has_children = abbreviation.has_children,
                            .is_declaration =
                                tag == DW_TAG_subprogram &&
                                abbreviation_find_form(abbreviation, DW_AT_declaration) != 0};

    for (struct attribute attribute; abbreviation_take_attribute(&abbreviation, &attribute);) {
        struct field field = {form_layout(attribute.form, &pass->header), USE_ALWAYS};

        if (is_unused(tag, attribute.name, is_local_variable))
            field.use = USE_NONE;
        else if (is_reference(attribute.name) && stays_in_unit(attribute.form))
            field.use = USE_AS_REFERENCE;
        else if (recipe.is_declaration && attribute.name != DW_AT_sibling)
            field.use = USE_IF_REFERRED_TO;
        add_field(pass->fields, recipe.first_field, field);
    }
    recipe.end_field = pass->fields->len;
    return recipe;
}

/* Neighbouring units may share their abbreviations. */
static void make_recipes(struct pass *pass, const struct unit_header *header)
{
    const struct unit_header *old = &pass->header;
    struct cursor in = pass->values->abbreviations;
    struct abbreviation abbreviation;

    if (old->abbreviations_offset == header->abbreviations_offset &&
        old->version == header->version && old->address_bytes == header->address_bytes &&
        old->offset_bytes == header->offset_bytes)
        return;
    pass->header = *header;
    g_array_set_size(pass->recipes, 0);
    g_array_set_size(pass->fields, 0);
    cursor_take(&in, header->abbreviations_offset);
    while (abbreviation_take(&in, &abbreviation) && abbreviation.code <= CODE_MAX) {
        g_array_set_size(pass->recipes, MAX(pass->recipes->len, (guint)abbreviation.code + 1));
        g_array_index(pass->recipes, struct recipe, abbreviation.code) =
            make_recipe(pass, abbreviation);
    }
}

/* Whatever tells the value's length stays as it is. */
static void zero_value(struct cursor value, enum encoding encoding)
{
    if (encoding == ENCODING_VARINT) {
        for (uint8_t *byte = (uint8_t *)value.next; byte < value.end; byte++)
            *byte &= 0x80;
    } else if (encoding != ENCODING_STRING) {
        memset((void *)value.next, 0, cursor_left(&value));
    }
}

/* Takes an entry, and zeroes its values of one use. Returns NULL at the end of a list of children,
 * and on failure. */
static inline const struct recipe *take_entry(struct pass *pass, struct cursor *in, enum use zeroed)
{
    const struct field *fields = (const void *)pass->fields->data;
    uint64_t code = cursor_varint(in);
    const struct recipe *recipe =
        code < pass->recipes->len ? &g_array_index(pass->recipes, struct recipe, code) : NULL;

    if (!recipe || !recipe->is_defined) {
        in->failed |= code != 0;
        return NULL;
    }
    for (guint i = recipe->first_field; i < recipe->end_field; i++) {
        struct cursor value = form_take(in, fields[i].layout);

        if (fields[i].use == zeroed) {
            zero_value(value, fields[i].layout.encoding);
        } else if (fields[i].use == USE_AS_REFERENCE) {
            uint64_t offset = take_number(&value, cursor_left(&value));

            if (offset < pass->is_referred_to->len)
                pass->is_referred_to->data[offset] = true;
        }
    }
    return in->failed ? NULL : recipe;
}

/* Returns whether it could read them all. */
static bool take_entries(struct pass *pass, struct cursor in)
{
    struct declaration open = {0};
    int64_t depth = 0; /* Within `open`. */

    while (cursor_left(&in) > 0 && !in.failed) {
        const uint8_t *start = in.next;
        const struct recipe *recipe = take_entry(pass, &in, USE_NONE);

        if (!open.start && recipe && recipe->is_declaration)
            open.start = start;
        if (open.start && (depth += recipe ? recipe->has_children : -1) == 0) {
            open.end = in.next;
            g_array_append_val(pass->declarations, open);
            open.start = NULL;
        }
    }
    return !in.failed;
}

/* A declaration is also needed as the scope of a lambda or a local class. */
static void zero_declarations(struct pass *pass, const uint8_t *unit)
{
    for (guint i = 0; i < pass->declarations->len; i++) {
        struct declaration declaration = g_array_index(pass->declarations, struct declaration, i);
        struct cursor in = {declaration.start, declaration.end, false};

        if (!memchr(pass->is_referred_to->data + (in.next - unit), true, cursor_left(&in)))
            take_entry(pass, &in, USE_IF_REFERRED_TO);
    }
}

void unused_values_zero(const struct unused_values *values, GByteArray *info)
{
    g_autoptr(GArray) recipes = g_array_new(FALSE, TRUE, sizeof(struct recipe));
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(struct field));
    g_autoptr(GArray) declarations = g_array_new(FALSE, FALSE, sizeof(struct declaration));
    g_autoptr(GByteArray) is_referred_to = g_byte_array_new();
    struct pass pass = {values, {0}, recipes, fields, declarations, is_referred_to};

    for (struct cursor units = cursor_over(info->data, info->len); cursor_left(&units) > 0;) {
        const struct cursor unit = unit_take(&units);
        struct cursor in = unit;
        struct unit_header header;

        if (!unit_take_header(&in, &header))
            continue;
        make_recipes(&pass, &header);
        g_array_set_size(declarations, 0);
        g_byte_array_set_size(is_referred_to, (guint)cursor_left(&unit));
        memset(is_referred_to->data, false, is_referred_to->len);
        if (take_entries(&pass, in) && !units.failed && !values->has_other_references)
            zero_declarations(&pass, unit.next);
    }
}

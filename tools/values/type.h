/* A type without its typedefs and qualifiers. It comes from debug data, or from a spec. */
#pragma once

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

enum type_kind {
    TYPE_VOID,
    TYPE_SIGNED, /* Enums are of this kind or the next. */
    TYPE_UNSIGNED,
    TYPE_BOOLEAN,
    TYPE_FLOAT,
    TYPE_COMPLEX,
    TYPE_VECTOR,
    TYPE_POINTER,
    TYPE_REFERENCE,
    TYPE_MEMBER_POINTER,
    TYPE_ARRAY,
    TYPE_RECORD, /* A struct, class or union. */
    TYPE_OTHER,
};

struct type {
    enum type_kind kind;
    uint64_t bytes;     /* 0 for a record that is only declared, or an array of no fixed length. */
    bool is_text;       /* Plain char, or a pointer to it or an array of it. */
    unsigned dimension; /* Of an array: how many of its subscripts have been applied. */
    Dwarf_Die die;      /* All zero if the type is from a spec. */
    struct definitions *definitions;
};

/* A data member or a base class. */
struct field {
    const char *name; /* "" for a base class or an anonymous member. */
    struct type type;
    bool has_offset; /* A virtual base has none that is fixed. */
    uint64_t first_bit;
    unsigned bits;      /* 0 unless it is a bit-field. */
    uint64_t alignment; /* What the member itself asks for, or 0. */
};

/* The type that the DW_AT_type of `owner` names. */
struct type type_of(Dwarf_Die *owner, struct definitions *definitions);
/* What a pointer or reference refers to, or the element of an array. */
struct type type_target(struct type type);
/* Looks for the definition of a record that is only declared. Other types are complete. */
bool type_complete(struct type *type);

/* Returns whether `die`, a child of `record`, is a field. */
bool type_read_field(const struct type *record, Dwarf_Die *die, struct field *field);
typedef bool field_test(const struct field *field, const void *data);
/* Looks in base classes and anonymous members too, and under `is_deep` in all members. */
bool type_find_field(struct type record, field_test *test, const void *data, bool is_deep,
                     struct field *found);

/* As in struct dwell_value. It is empty unless the type is an enum. */
char *type_labels(struct type type);

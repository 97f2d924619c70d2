/* Short ways to read a DIE. Attributes may come from its abstract origin or its declaration. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>

/* Bounds every walk along references, which damaged debug data can lead in a circle. */
enum { DIE_DEPTH_MAX = 32 };

#define FOR_EACH_CHILD(child, parent)                                                              \
    for (Dwarf_Die child, *child##_left = dwarf_child(parent, &(child)) == 0 ? &(child) : NULL;    \
         child##_left; child##_left = dwarf_siblingof(&(child), &(child)) == 0 ? &(child) : NULL)

static inline Dwarf_Word die_number(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? otherwise
                                                                                 : number;
}

/* Replaces `die` with the one that its own attribute refers to, if it has that attribute. */
static inline bool die_follow(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;

    if (!dwarf_formref_die(dwarf_attr(die, name, &attribute), &target))
        return false;
    *die = target;
    return true;
}

/* The DIE that describes a function or parameter as the source has it. */
static inline Dwarf_Die die_origin(Dwarf_Die die)
{
    for (int depth = 0; depth < DIE_DEPTH_MAX && die_follow(&die, DW_AT_abstract_origin); depth++)
        continue;
    return die;
}

/* It is "" if the DIE has none. */
static inline const char *die_name(Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);

    return name ? name : "";
}

static inline bool die_is_record(Dwarf_Die *die)
{
    int tag = dwarf_tag(die);

    return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

/* A DW_LANG_*, or -1: the units that dwz makes have no language. */
static inline int die_language(Dwarf_Die *die)
{
    Dwarf_Die unit;

    return dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1;
}

/* Older headers lack the last codes of both lists. */
static inline bool language_is_c(int language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == 0x2c || language == 0x3e;
}

static inline bool language_is_cxx(int language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == 0x2a || language == 0x2b || language == 0x3a;
}

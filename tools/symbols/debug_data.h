/* The DWARF of an image, for the other files of this folder. libdw is not thread-safe, so all use
 * of it lies between image_lock_dwarf() and image_unlock_dwarf(). */
#pragma once

#include "symbols/image.h"

#include <elfutils/libdw.h>

/* Returns NULL, which libdw accepts, if there is no debug data. */
Dwarf *image_lock_dwarf(struct image *image);
void image_unlock_dwarf(struct image *image);

/* The DW_TAG_subprogram whose code covers `address`, and its unit. */
bool image_find_subprogram(struct image *image, uint64_t address, Dwarf_Die *unit,
                           Dwarf_Die *subprogram);
/* Where the unit was compiled, or NULL. -ffile-prefix-map can make it relative. */
const char *unit_directory(Dwarf_Die *unit);
/* The file that an attribute such as DW_AT_decl_file or DW_AT_call_file names, or NULL. */
const char *image_attribute_file(struct image *image, Dwarf_Attribute *attribute);
/* The place that a row of the line table names. `row` may be NULL. */
struct source_line image_read_row(struct image *image, Dwarf_Die *unit, Dwarf_Line *row);

/* The DWARF of one image.
 *
 * Nothing is read until it is needed. The address ranges of all compilation units are indexed by
 * the first lock, and the functions of a unit by the first lookup in it. libdw is not thread-safe,
 * so every use of it, and of the strings that it returns, lies between debug_data_lock() and
 * debug_data_unlock(). An image has only the sections that runtime/store/image.c lists, and a large
 * one lacks the values that unused_values.c lists. */
#pragma once

#include "symbols/source_line.h"

#include <elfutils/libdw.h>
#include <glib.h>
#include <stdbool.h>

struct code_range {
    uint64_t start, end;
    Dwarf_Die die;
};

/* `elf` must outlive the result. `original_path` is where the module was when it was recorded. */
struct debug_data *debug_data_create(Elf *elf, const char *original_path);
void debug_data_destroy(struct debug_data *data);
const char *debug_data_original_path(const struct debug_data *data);
/* The separate debug file, or NULL. Call it before other threads have `data`, or under the lock. */
Elf *debug_data_separate_file(struct debug_data *data);

/* Returns NULL, which libdw accepts, if there is no debug data. */
Dwarf *debug_data_lock(struct debug_data *data);
void debug_data_unlock(struct debug_data *data);

/* The rest needs the lock. Paths live as long as `data`. */

/* A struct code_range for each part of the functions of the unit that covers `address`, by address.
 * Returns NULL if there is no such unit. */
const GArray *debug_data_list_subprograms(struct debug_data *data, uint64_t address);
/* The DW_TAG_subprogram whose code covers `address`, and its unit, which is set even without. */
bool debug_data_find_subprogram(struct debug_data *data, uint64_t address, Dwarf_Die *unit,
                                Dwarf_Die *subprogram);
/* Where the function at `address` is defined. `file` is NULL if that is not known. */
struct source_line debug_data_find_definition(struct debug_data *data, uint64_t address);
/* The place that two attributes of `die` name, such as DW_AT_call_file and DW_AT_call_line. */
struct source_line debug_data_read_place(struct debug_data *data, Dwarf_Die *die,
                                         unsigned file_attribute, unsigned line_attribute);
/* The MD5 of the file that declares `die`. Returns false if the compiler gave none. */
bool debug_data_read_digest(struct debug_data *data, Dwarf_Die *die,
                            uint8_t digest[SOURCE_DIGEST_BYTES]);
/* The place that a row of the line table names. `row` may be NULL. */
struct source_line debug_data_read_row(struct debug_data *data, Dwarf_Die *unit, Dwarf_Line *row);
/* The directory that the unit was compiled in, or NULL. -ffile-prefix-map can make it relative. */
const char *debug_data_read_directory(struct debug_data *data, Dwarf_Die *unit);

/* Reads the MD5 of a source file from a DWARF 5 line table. libdw has no function for this. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

enum { SOURCE_DIGEST_BYTES = 16 };

/* `file` is an attribute such as DW_AT_decl_file. Call this under debug_data_lock(). */
bool source_digest_find(Dwarf_Attribute *file, uint8_t digest[SOURCE_DIGEST_BYTES]);

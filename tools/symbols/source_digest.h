/* The MD5 that DWARF 5 can hold for each source file, and that libdw does not hand out. */
#pragma once

#include "symbols/call_lines.h"

#include <elfutils/libdw.h>

/* `file` is an attribute such as DW_AT_decl_file. Call it with the image's DWARF locked. */
bool source_digest_find(Dwarf_Attribute *file, uint8_t digest[SOURCE_DIGEST_BYTES]);

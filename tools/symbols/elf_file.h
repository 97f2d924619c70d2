/* ELF files, and the separate files that hold their debug data. Private to this folder. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>

/* ELFCOMPRESS_ZSTD, which older headers lack. */
enum { ELF_COMPRESSED_BY_ZSTD = 2 };

/* The file is mapped, and holds no descriptor. Close it with elf_end(). */
Elf *elf_file_open(const char *path, GError **error);
/* In lower-case hex, or NULL. */
char *elf_file_build_id(Elf *elf);

/* "" if it has none. */
const char *elf_file_section_name(Elf *elf, Elf_Scn *section);
/* The first of that name, or NULL. */
Elf_Scn *elf_file_find_section(Elf *elf, const char *name);
/* The contents, decompressed. NULL if there are none, or they are damaged. `section` may be NULL.
 */
GBytes *elf_file_read_section(Elf_Scn *section);

/* NULL if it has no debug data. `buffers` gets GBytes to be freed after the last use of `elf`. */
Dwarf *elf_file_open_dwarf(Elf *elf, GPtrArray *buffers);

/* Finds the separate debug file of exactly this build of `elf`, which was recorded at
 * `original_path`. `found_path` gets its path. */
Elf *elf_file_open_debug(Elf *elf, const char *original_path, char **found_path);
/* Finds the file to which dwz moved the DWARF that `dwarf`, read from `path`, shares with other
 * modules. */
Elf *elf_file_open_shared_debug(Dwarf *dwarf, const char *path);

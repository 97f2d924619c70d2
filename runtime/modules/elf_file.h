/* A module's file, or its separate debug file, mapped for reading. Only for the drain. */
#pragma once

#include "modules/modules.h"

struct elf_file {
    int fd;
    const char *bytes;
    size_t size;
    const ElfW(Ehdr) * header;
    const ElfW(Shdr) * sections;
    size_t section_count;
};

/* Fails if the file is missing, or has been replaced by another build. */
bool elf_file_open(const struct module *module, struct elf_file *file);
/* Replaces `file` with the separate debug file, if `file` has no debug data and such a file
 * exists. */
void elf_file_prefer_debug_file(const struct module *module, struct elf_file *file);
void elf_file_close(struct elf_file *file);

/* The first section of this name that has bytes in the file, or NULL. */
const ElfW(Shdr) * elf_file_find_section(const struct elf_file *file, const char *name);
/* NULL if the section has no bytes in the file. */
const void *elf_file_data(const struct elf_file *file, const ElfW(Shdr) * section);
/* A string from the string table in section number `table`, or "" if there is no such string. */
const char *elf_file_string(const struct elf_file *file, size_t table, size_t offset);
const char *elf_file_section_name(const struct elf_file *file, const ElfW(Shdr) * section);

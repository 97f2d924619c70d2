/* Reads an ELF file of either class and byte order. It uses no mapping, which would fault if the
 * file were cut short meanwhile. Whatever lies beyond the end reads as 0. */
#pragma once

#include "common/base/text.h"
#include "common/launch/system_call.h"

#include <elf.h>

enum { DWELL_WINDOW_BYTES = 4096 };

struct program_file {
    int fd;
    bool is_elf, is_64_bit, is_big_endian;
    /* A cache of DWELL_WINDOW_BYTES, which holds `window_bytes` of the file from `window_offset`.
     */
    unsigned char *window;
    uint64_t window_offset, window_bytes;
};

/* Fails unless `path` is a regular file that may be read. */
bool program_file_open(struct program_file *file, const char *path, unsigned char *window);
void program_file_close(struct program_file *file);

/* Reads an unsigned number of `bytes` bytes, in the file's byte order. */
uint64_t program_file_number(struct program_file *file, uint64_t offset, size_t bytes);
/* Adds the bytes from `offset` up to a NUL or one of `ends`, and returns where it stopped. */
uint64_t program_file_add_string(struct program_file *file, uint64_t offset, const char *ends,
                                 struct text *text);

/* A member of the structure Elf32_type or Elf64_type at `offset`. */
#define ELF_FIELD(file, offset, type, member)                                                      \
    ((file)->is_64_bit ? ELF_FIELD_OF(file, offset, Elf64_##type, member)                          \
                       : ELF_FIELD_OF(file, offset, Elf32_##type, member))
#define ELF_FIELD_OF(file, offset, type, member)                                                   \
    program_file_number(file, (offset) + offsetof(type, member), sizeof((type){0}.member))

/* These give the offset of the header of a segment or a section, or 0 if there is none. */
uint64_t program_file_find_segment(struct program_file *file, uint32_t type);
uint64_t program_file_find_section(struct program_file *file, uint32_t type);
/* The header of the string table that `section` links to, or 0 if `section` is 0. */
uint64_t program_file_strings_of(struct program_file *file, uint64_t section);

/* Reads an ELF file of either class and byte order. It uses no mapping, which would fault if the
 * file were cut short meanwhile. Whatever lies beyond the end reads as 0. */
#pragma once

#include "common/base/text.h"
#include "common/launch/untraced.h"

#include <elf.h>
#include <sys/syscall.h>

#define SYSTEM_CALL(name, a, b, c, d)                                                              \
    dwell_system_call(SYS_##name, (long)(a), (long)(b), (long)(c), (long)(d))

struct program_file {
    int fd;
    bool is_elf, is_64_bit, is_big_endian;
    unsigned char
        *window; /* DWELL_WINDOW_BYTES, of which `window_bytes` are from `window_offset`. */
    uint64_t window_offset, window_bytes;
};

/* Fails unless it is a regular file that may be read. */
bool program_file_open(struct program_file *file, const char *path, unsigned char *window);
void program_file_close(struct program_file *file);

uint64_t program_file_number(struct program_file *file, uint64_t offset, size_t bytes);
/* Adds the bytes from `offset` up to a NUL or one of `ends`, and returns where it stopped. */
uint64_t program_file_add_string(struct program_file *file, uint64_t offset, const char *ends,
                                 struct text *text);

/* A member of the structure Elf32_type or Elf64_type at `offset`. */
#define FIELD(file, offset, type, member)                                                          \
    ((file)->is_64_bit ? FIELD_OF(file, offset, Elf64_##type, member)                              \
                       : FIELD_OF(file, offset, Elf32_##type, member))
#define FIELD_OF(file, offset, type, member)                                                       \
    program_file_number(file, (offset) + offsetof(type, member), sizeof((type){0}.member))

/* These give the offset of the header of a segment or a section, or 0 if there is none. */
uint64_t program_file_find_segment(struct program_file *file, uint32_t type);
uint64_t program_file_find_section(struct program_file *file, uint32_t type);
/* The same for the section that holds the strings of another. */
uint64_t program_file_strings_of(struct program_file *file, uint64_t section);

/* Rewrites an image with its DWARF compressed, in the frames that lazy_section.h reads. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How many bytes of DWARF, once decompressed, the ELF file has in other forms than such frames. */
uint64_t compression_input_bytes(const char *path);
/* Writes the new ELF file to the empty file `fd`, using every core. */
bool compression_write(const char *path, int fd);

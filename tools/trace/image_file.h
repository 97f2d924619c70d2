/* The checksum at the end of an image file. */
#pragma once

#include <stdbool.h>

bool image_file_is_whole(const char *path);
/* Appends the trailer to an ELF file, which must be open for reading and writing. */
bool image_file_add_trailer(int fd);

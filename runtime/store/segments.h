/* Under --keep-last, blocks go to a series of files, and the oldest are deleted. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct segment {
    int fd;
    uint64_t bytes;
    uint64_t end_ns; /* Of its latest block. */
};

/* Finds the file for a block of this size, and drops what would then be too much. */
int segments_make_room(int folder, const char *stem, size_t bytes, struct segment **segment);
/* After the block is written. */
void segments_note_block(uint64_t end_ns);
/* Moves them to the folder of a user, who could not delete them where they are. */
void segments_move(int folder, const char *stem, int new_folder, uint32_t uid);
void segments_close(void);

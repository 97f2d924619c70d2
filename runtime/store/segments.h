/* Under --keep-last, blocks go to a series of segment files, and the oldest files are deleted.
 * store.c calls these functions on the drain. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct segment {
    int fd;
    uint64_t bytes;
    uint64_t end_ns; /* Of its latest block. */
};

/* Finds the segment for a block of this size, and first deletes those that would exceed the
 * limit. */
int segments_make_room(int folder, const char *stem, size_t bytes, struct segment **segment);
/* Call this after the block is written. */
void segments_note_block(uint64_t end_ns);
/* Moves the segments to the folder of a new user, who could not delete them where they are. */
void segments_move(int folder, const char *stem, int new_folder, uint32_t uid);
void segments_close(void);

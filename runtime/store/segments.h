/* Under --keep-last, blocks go to a series of segment files, and the oldest files are deleted.
 * store.c calls these functions on the drain. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct segment {
    int fd;
    uint64_t bytes;
    uint64_t preface_bytes; /* The part of `bytes` before its first block. */
    uint64_t end_ns;        /* Of its latest block. */
    bool has_grown;         /* A hold has let it be larger than usual. */
};

/* Finds the segment for a block of this size. It may be a new one. */
int segments_choose(int folder, const char *stem, size_t bytes, struct segment **segment);
/* Deletes the older segments whose blocks would exceed the limit with so many bytes more. */
void segments_make_room(int folder, const char *stem, size_t bytes);
/* Keeps the blocks that end at `from_ns` or later, or none if that is 0, for a slow call's sake.
 * All blocks together may then take 64 MB or four times the limit, whichever is more. */
void segments_hold(int folder, const char *stem, uint64_t from_ns);
bool segments_hold_is_nearly_full(void);
/* Call this after the block is written. */
void segments_note_block(uint64_t end_ns);
/* Moves the segments to the folder of a new user, who could not delete them where they are. */
void segments_move(int folder, const char *stem, int new_folder, uint32_t uid);
void segments_close(void);

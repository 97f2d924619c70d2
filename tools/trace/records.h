/* Reads the records of one file in order, stepping over damage. */
#pragma once

#include "common/base/cursor.h"
#include "common/format/format.h"

#include <glib.h>

typedef struct records {
    int fd;
    bool is_held_open; /* It stays open until the trace is closed. */
    uint64_t file_bytes;
    uint64_t offset; /* Of the record just read. */
    uint64_t next_offset;
    int64_t damage_offset; /* Where damage was first met, or -1. */
    struct dwell_record record;
    struct cursor head; /* Valid until the next read. */
    GByteArray *window; /* The bytes that were read last. */
    uint64_t window_offset;
} Records;

/* Opens a regular file without ever blocking. Returns -1 and sets errno if it cannot. */
int open_regular_file(const char *path, uint64_t *bytes);

/* Sets errno if it fails. */
bool records_open(struct records *records, const char *path);
void records_close(struct records *records);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Records, records_close)

/* The bytes at `offset`, valid until the next read, or NULL if the file does not have them. */
const void *records_peek(struct records *records, uint64_t offset, size_t bytes);
/* The same, as a copy. `out` is left alone if the file does not have the bytes. */
bool records_read(struct records *records, uint64_t offset, void *out, size_t bytes);
/* Opens the file afresh, so that a network file system shows its latest header. */
bool records_read_header(const char *process_file, struct dwell_header *header);
/* Reads the head of the first intact record from next_offset on. Its body is not checked. */
bool records_next(struct records *records);

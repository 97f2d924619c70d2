/* The header of the process file.
 *
 * The process changes a copy in its own memory, and the drain writes that out. So no thread of the
 * program waits for the disk, or faults when it is full. Only while there is no drain does a thread
 * write the header itself, through a mapping, if the file system allows one. */
#pragma once

#include "common/format/format.h"

/* The copy. Only the drain, or a thread that knows there is none, may change it. */
struct dwell_header *header_copy(void);

/* The file has just been made, with the copy at its start. */
void header_map(int fd);
bool header_is_mapped(void);
/* The drain's descriptor of the file, or -1 when the drain ends. */
void header_set_descriptor(int fd);
/* Writes what has changed. */
void header_save(void);

/* These may be called from any thread, at any time. */
void header_set_ending(enum dwell_ending ending, uint64_t end_ns);
void header_note_loss(enum dwell_loss loss, uint64_t events);
/* Writes the cause at once, and returns whether that could be done. */
bool header_write_loss(enum dwell_loss loss);
/* In a forked child that could not make a file of its own, notes the cause in its parent's. Returns
 * false if another child has done so already. */
bool header_tell_parent(enum dwell_loss loss);

/* For the drain: what `dwell pause` or `dwell resume` asks, and the answer that it is done. */
enum dwell_request header_read_request(void);
void header_clear_request(enum dwell_request request);

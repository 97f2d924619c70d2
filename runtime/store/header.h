/* The header of the process file.
 *
 * The process changes a copy in its own memory, and the drain writes the copy out. So no thread of
 * the program waits for the disk, or faults when the disk is full. Only while there is no drain
 * does a thread write the header itself, through a mapping, if the file system allows mappings. */
#pragma once

#include "common/format/format.h"

/* The copy in memory. Only the drain may change it, or a thread that knows that no drain runs. */
struct dwell_header *header_copy(void);

/* Call this when the file has just been made and starts with the copy. */
void header_map(int fd);
bool header_is_mapped(void);
/* The drain's descriptor of the file, or -1 when the drain ends. */
void header_set_descriptor(int fd);
/* Writes what has changed. */
void header_save(void);

/* These may be called from any thread, at any time. */
void header_set_ending(enum dwell_ending ending, uint64_t end_ns);
void header_note_loss(enum dwell_loss loss, uint64_t events);
/* Writes the cause of a loss through the mapping at once, and returns whether that worked. */
bool header_write_loss(enum dwell_loss loss);
/* In a forked child that could not make its own file, notes the cause in the parent's header.
 * Returns false if another child has done so already. */
bool header_tell_parent(enum dwell_loss loss);

/* For the drain. `dwell pause` and `dwell resume` write a request into the header, and the drain
 * clears the request to say that it is done. */
enum dwell_request header_read_request(void);
void header_clear_request(enum dwell_request request);

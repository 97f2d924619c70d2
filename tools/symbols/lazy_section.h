/* A section that is compressed in frames, each of which is decompressed when it is first read.
 * Private to this folder.
 *
 * libdw wants each section whole in memory, but reads little of a large one. So it gets memory that
 * cannot be read yet, and a handler of SIGSEGV fills the frame that it touches. Only one thread at
 * a time may read a section, and its bytes must not be passed to a system call. To debug
 * such a reader, give gdb `handle SIGSEGV nostop noprint`. */
#pragma once

#include "common/base/cursor.h"

/* `packed` is what follows the compression header, and must outlive the result. Returns NULL if it
 * has no table of frames, or if faults cannot be handled. */
struct lazy_section *lazy_section_create(struct cursor packed, uint64_t bytes);
void lazy_section_destroy(struct lazy_section *section);
void *lazy_section_bytes(const struct lazy_section *section);

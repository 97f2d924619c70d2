/* Writes the records and images of modules to the trace, on the drain's threads. */
#pragma once

#include "common/format/format.h"

#include <stddef.h>

/* Writes the modules that the process file lacks, and the images of those that have hooks or
 * patches. It has the form of work for session_call_drain(). */
void module_writer_update(void *unused);
/* Writes the images, if they are missing, of the modules that hold the functions of a block. */
void module_writer_add_images(const struct dwell_origin *origins, size_t count);
/* The same for the modules that samples and locks have met. */
void module_writer_add_needed_images(void);
/* Writes the images that the process's folder lacks. After a change of user it cannot read those
 * that were written before, and a snapshot needs them. */
void module_writer_repeat_images(void);

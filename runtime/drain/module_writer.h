/* Gets the modules into the trace, on the drain threads. */
#pragma once

#include "common/format/format.h"

#include <stddef.h>

/* Writes the modules that the process file lacks, and the images of those that have hooks. */
void module_writer_update(void);
/* Writes the images of the modules that these origins lie in. */
void module_writer_add_images(const struct dwell_origin *origins, size_t count);

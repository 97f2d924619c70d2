/* A module's image is a copy of its symbols and debug data in the trace, so that the trace can be
 * read after the module has been rebuilt. It is an ELF file whose other sections are empty. */
#pragma once

#include "modules/modules.h"

/* Writes the module's image, unless the trace has it already. Only for the drain. */
void image_write(const struct module *module);

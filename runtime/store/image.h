#pragma once

#include "modules/modules.h"

/* Copies what names the module's functions into the trace, unless it is there already. The copy is
 * an ELF file in which all other sections are empty. Only for the drain. */
void image_write(const struct module *module);

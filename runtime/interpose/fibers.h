/* Notes the moment at which a thread switches stacks, where a shared library does it.
 *
 * The encoder finds every switch by itself, but knows only that it came between two events. */
#pragma once

#include "modules/modules.h"

/* Sends the module's calls of Boost.Context through the runtime. Needs the loader's lock. */
void fibers_bind(struct module *module);

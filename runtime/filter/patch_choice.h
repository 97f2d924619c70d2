/* Decides which modules are patched, and which of their functions are always timed. */
#pragma once

#include "modules/modules.h"

/* Reads the patterns. Returns false if there is no memory. */
bool patch_choice_start(void);

enum patch_choice {
    PATCH_CHOICE_NO,
    PATCH_CHOICE_ONLY_FOR_VALUES,
    PATCH_CHOICE_IF_IT_HAS_SYMBOLS,
    PATCH_CHOICE_ASKED, /* By --patch. */
};

/* Needs the loader's lock. The first call must come at the start. */
enum patch_choice patch_choice_of(const struct module *module);
/* Whether the drain must run patch_choice_prepare() before a module is patched. */
bool patch_choice_has_patterns(void);
/* Works out which of a struct module's functions are excluded and which are always timed, and notes
 * which patterns have matched. */
void patch_choice_prepare(void *data);
bool patch_choice_is_always_timed(const struct module *module, uintptr_t address);

/* Divides a module's code into parts, by its symbols and its unwind table. */
#pragma once

#include "plan/survey.h"

/* Fills in the parts, and marks each symbol. Returns why the module must be left alone, or NONE. */
enum dwell_patch_reason parts_find(struct survey *survey, const struct elf_file *symbols);
